"""BSS-eval: SDR, SIR and SAR with a 512-tap distortion filter (Vincent et al. 2006).

Each ratio needs only the energy of a projection, which follows from correlations. So the
signals are read once, a block at a time, and the projections are never formed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.dsp.samples import Doubles
from unhiss.errors import AudioError
from unhiss.measures.ratios import ratio_db
from unhiss.measures.signals import Signal, as_signal, blocks, energy, is_silent

TAPS = 512
MAX_SOURCES = 16  # the normal equations take (512 · sources)² numbers
_FFT_SIZE = 8192
_LOADING = 1e-11  # keeps the equations solvable when a reference has an empty band


@dataclass(frozen=True)
class SeparationScores:
    """Decibels for each reference; `estimates[:, pairing]` is in the order of the references."""

    sdr: Doubles
    sir: Doubles
    sar: Doubles
    pairing: NDArray[np.intp]


def score_separation(references: ArrayLike, estimates: ArrayLike) -> SeparationScores:
    """SDR, SIR and SAR of separated sources, both `(samples, sources)` (Vincent et al. 2006).

    Each reference is paired with an estimate so that the mean SIR is highest; spare estimates
    are left out. The longer array is cut. An estimate may be up to 511 samples late.
    """
    from scipy.optimize import linear_sum_assignment

    sources, _ = as_signal(references, "the references")
    outputs, _ = as_signal(estimates, "the estimates")
    sources, outputs = sources[: len(outputs)], outputs[: len(sources)]
    _check_sources(sources, outputs)

    among, across = _correlations(sources, sources), _correlations(sources, outputs)
    total = np.array([energy(output) for output in outputs.T])
    explained = _projected_energy(among, across)
    alone = [slice(source, source + 1) for source in range(sources.shape[1])]
    target = np.array([_projected_energy(among[one, one], across[one]) for one in alone])

    decibels = np.vectorize(ratio_db)
    sir = decibels(target, explained - target)
    chosen = linear_sum_assignment(sir, maximize=True)
    return SeparationScores(
        sdr=decibels(target, total - target)[chosen],
        sir=sir[chosen],
        sar=decibels(explained, total - explained)[chosen[1]],
        pairing=chosen[1],
    )


def sdr(clean: Signal, processed: Signal) -> float:
    """The SDR of one channel against one reference."""
    source, output = clean[:, None], processed[:, None]
    (target,) = _projected_energy(_correlations(source, source), _correlations(source, output))
    return ratio_db(target, energy(processed) - target)


def _check_sources(sources: Signal, outputs: Signal) -> None:
    length, count = sources.shape
    if count > MAX_SOURCES:
        raise AudioError(f"there are {count} references, past the limit of {MAX_SOURCES}")
    if outputs.shape[1] < count:
        raise AudioError(f"{count} references need as many estimates, not {outputs.shape[1]}")
    if length <= TAPS * count:  # the filters could then turn the references into anything
        raise AudioError(f"{length} samples are too short to score; it takes over {TAPS * count}")
    for number, source in enumerate(sources.T, start=1):
        if is_silent(source):
            raise AudioError(f"reference {number} of {count} is silent; leave it out")


def _correlations(first: Signal, second: Signal) -> Doubles:
    """Σₙ first[n, i] · second[n + lag, j], indexed `[i, j, lag]`."""
    step = _FFT_SIZE - TAPS
    spectrum = np.zeros((first.shape[1], second.shape[1], _FFT_SIZE // 2 + 1), dtype=complex)
    for early, late in zip(blocks(first, step), blocks(second, step, TAPS), strict=True):
        spectrum += np.fft.rfft(early.T, _FFT_SIZE).conj()[:, None] * np.fft.rfft(late.T, _FFT_SIZE)
    return np.fft.irfft(spectrum)[..., :TAPS]


def _projected_energy(among: Doubles, across: Doubles) -> Doubles:
    """The energy of each estimate's projection on the delayed copies of these references."""
    from scipy.linalg import cho_factor, cho_solve, toeplitz

    sources = range(len(among))
    gram = np.block([[toeplitz(among[i, j], among[j, i]) for j in sources] for i in sources])
    loading = _LOADING * gram.diagonal()
    gram[np.diag_indices_from(gram)] += loading
    products = across.transpose(0, 2, 1).reshape(len(gram), -1)
    filters = cho_solve(cho_factor(gram.T, overwrite_a=True), products, check_finite=False)
    # The second term undoes the loading's bias, which would cap the SDR at 110 dB.
    return np.sum(filters * products, axis=0) + loading @ filters**2
