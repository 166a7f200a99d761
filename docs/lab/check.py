"""Check your functions: `python check.py starter.py [STEP...]`. It needs only NumPy."""

import argparse
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace as Work

import numpy as np
from numpy.typing import ArrayLike


class Mistake(Exception):
    """The message says what was wrong, and what often causes it."""


def expect(found: ArrayLike, wanted: ArrayLike, what: str, hint: str, within: float = 1e-6) -> None:
    if found is None:
        raise Mistake(f"{what}: the function returned nothing")
    if np.shape(found) != np.shape(wanted):
        raise Mistake(f"{what} has shape {np.shape(found)}, not {np.shape(wanted)}. {hint}")
    if not np.allclose(found, wanted, rtol=0, atol=within):
        worst = np.abs(np.subtract(found, wanted)).argmax()
        values = np.ravel(found)[worst], np.ravel(wanted)[worst]
        raise Mistake(f"{what}: found {values[0]:.4g} where {values[1]:.4g} is right. {hint}")


def voice(seed: int, samples: int = 6000) -> np.ndarray:
    """A sung vowel that swells and fades."""
    rng, n = np.random.default_rng(seed), np.arange(samples)
    harmonics = np.arange(1, 25)[:, None] * rng.uniform(118, 122)
    formants = sum(1 / (1 + ((harmonics - hz) / 90) ** 2) for hz in (500, 1500, 2500))
    vowel = (formants / harmonics * np.sin(2 * np.pi * harmonics * n / 8000)).sum(axis=0)
    return 100 * vowel * np.sin(np.pi * (n + 0.5) / 2000) ** 2


def noise_step(work: Work) -> None:
    """Add noise"""
    speech = voice(0)
    for snr_db in (-1, 20):
        given = speech.copy()
        noisy = work.add_noise(given, snr_db, np.random.default_rng(1))
        expect(given, speech, "the input after the call", "Return a new array; += changes it.")
        expect(np.shape(noisy), speech.shape, "the length", "Return the noisy signal.")
        noise = noisy - speech
        found = 10 * np.log10(np.sum(speech**2) / np.sum(noise**2))
        hint = "Scale amplitudes by the root of the power ratio, using the noise's own energy."
        expect(found, snr_db, "the SNR", hint, 1e-3)
    noise /= noise.std()
    moments = [noise.mean(), np.mean(noise[1:] * noise[:-1]), np.mean(noise**4) / 3]
    what = "the noise's mean, correlation and kurtosis / 3"
    expect(moments, [0, 0, 1], what, "Use rng.standard_normal.", 0.1)


def frame_step(work: Work) -> None:
    """Cut frames"""
    for length, count in ((480, 4), (559, 4), (560, 5)):
        signal = np.random.default_rng(2).standard_normal(length)
        emphasised = np.convolve(signal, [1, -0.95])
        wanted = [emphasised[80 * t : 80 * t + 240] * np.hamming(240) for t in range(count)]
        hint = "Pre-emphasise with x[-1] = 0, cut every whole frame, then apply np.hamming."
        expect(work.frames(signal), wanted, f"the frames of {length} samples", hint)


def prediction_step(work: Work) -> None:
    """Linear prediction"""
    frame = np.random.default_rng(3).standard_normal(240).cumsum() * np.hamming(240)
    r = np.correlate(frame, frame, "full")[239:]
    for order in (1, 2, 12):
        lags = np.arange(order)
        wanted = np.linalg.solve(r[np.abs(lags[:, None] - lags)], r[1 : order + 1])
        hint = "Mind the sign, leave out a_0, and update from the previous order's coefficients."
        expect(work.lp_coefficients(frame.copy(), order), wanted, f"order {order}", hint, 1e-4)
    with np.errstate(all="ignore"):
        found = work.lp_coefficients(np.zeros(240), 12)
    expect(found, np.zeros(12), "a silent frame", "Do not divide by r[0] = 0.")


def cepstrum_step(work: Work) -> None:
    """LP cepstrum"""
    pairs = np.array([0.95, 0.9, 0.8]) * np.exp(1j * np.array([0.4, 1.2, 2.0]))
    for poles in (np.array([0.9, 0, 0]), np.append(pairs, pairs.conj())):
        wanted = [np.sum(poles**n).real / n for n in range(1, len(poles) + 1)]
        hint = "The formula counts from 1, and arrays from 0."
        expect(work.lp_cepstrum(-np.poly(poles)[1:]), wanted, "the cepstrum", hint)


def codebook_step(work: Work) -> None:
    """LBG codebook"""
    vectors, codebook = np.array([[0.0, 0], [3, 4], [10, 2]]), np.array([[0.0, 1], [10, 0]])
    hint = "Take the mean of squared distances, each to the nearest codeword."
    expect(work.distortion(vectors, codebook), 23 / 3, "the distortion", hint)
    centres = np.array([[-9.0, -5], [-4, -3], [5, 3], [9, 7]])
    rng = np.random.default_rng(4)
    vectors = np.repeat(centres, [40, 160, 40, 120], axis=0) + rng.normal(0, 0.3, (360, 2))
    hint = "Start from the centroid of all vectors."
    expect(work.lbg(vectors.copy(), 1), [vectors.mean(axis=0)], "a codebook of one", hint)
    hint = "After each split, assign and update until the distortion stops falling."
    found = sorted(np.asarray(work.lbg(vectors.copy(), 4)).tolist())
    expect(found, centres, "a codebook for four clusters", hint, 0.2)
    vectors[:200] = centres[0]  # one point: splitting its cell leaves an empty one
    with np.errstate(all="ignore"):
        codebook = np.asarray(work.lbg(vectors.copy(), 4))
    cells = np.square(vectors[:, None] - codebook).sum(axis=2).argmin(axis=1)
    hint = "Move the codeword of an empty cell next to that of the worst cell."
    expect(len(set(cells)), 4, "the number of cells in use", hint)


def decision_step(work: Work) -> None:
    """Soft decision"""
    snrs = np.array([-1.0, 0, 1, 2, 3, 4])
    hint = "Low distortion is good. Average SNRs, not indices, with weights that sum to 1."
    for distortions, wanted in (([9, 5, 4, 1, 2, 7], 2.25), ([1, 2, 3, 4, 5, 6], -1 / 3)):
        found = work.soft_decision(np.array(distortions, float), snrs)
        expect(found, wanted, "the estimate", hint)


def evaluation_step(work: Work) -> None:
    """Train and evaluate"""
    rng, snrs = np.random.default_rng(5), np.arange(0.0, 25, 4)
    codebooks = work.train([voice(0), voice(1)], snrs, 4, rng)
    hint = "Return one codebook for each SNR."
    expect(np.shape(codebooks), (len(snrs), 4, 12), "the shape of the codebooks", hint)
    clips, hint = [voice(2), voice(3)], "Train each codebook on all the clips at its own SNR."
    aae, _ = work.evaluate(clips, [4, 12, 20], codebooks, snrs, rng)
    expect(aae, np.zeros(3), "the AAE in dB", hint, 4)
    # When every codebook stands for 10 dB, the errors are known exactly.
    aae, oaae = work.evaluate(clips, [4, 12], codebooks, np.full(len(snrs), 10.0), rng)
    expect(aae, [6, 2], "the AAE", "Take the mean over clips of the absolute error.")
    expect(oaae, 4, "the OAAE", "It is the mean of the AAEs.")


STEPS: list[Callable[[Work], None]] = [
    noise_step,
    frame_step,
    prediction_step,
    cepstrum_step,
    codebook_step,
    decision_step,
    evaluation_step,
]


def outcome(step: Callable[[Work], None], work: Work) -> str:
    try:
        step(work)
    except NotImplementedError:
        return "not written yet"
    except Mistake as mistake:
        return f"WRONG: {mistake}"
    except Exception:
        return f"FAILED:\n{traceback.format_exc(limit=-2)}"
    return "passed"


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="your copy of starter.py")
    parser.add_argument("steps", type=int, nargs="*", help="by default, all")
    file, numbers = vars(parser.parse_args(arguments)).values()
    if not file.is_file() or not all(1 <= number <= len(STEPS) for number in numbers):
        parser.error(f"name a Python file that exists, then any of the steps 1 to {len(STEPS)}")
    work, failures = Work(**runpy.run_path(str(file))), 0
    for number in numbers or range(1, len(STEPS) + 1):
        result = outcome(STEPS[number - 1], work)
        print(f"Step {number}. {STEPS[number - 1].__doc__}: {result}")
        failures += result != "passed"
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
