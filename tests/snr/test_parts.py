"""Each part against a plain version of it."""

import itertools

import numpy as np
import pytest
import signals
from scipy import linalg, special, stats

from unhiss.snr import LpFeatures, wada
from unhiss.snr.codebook import Codebook
from unhiss.snr.cues import weigh
from unhiss.snr.enhancer import EnhancerEstimator
from unhiss.snr.margins import Margins
from unhiss.snr.mixture import Mixture
from unhiss.snr.silence import SilenceRemover

CENTRES = np.array([[-6, 0], [-2, 5], [2, -4], [7, 1], [12, 6]], np.float32)


def blobs(count=2000):
    rng = np.random.default_rng(0)
    return (CENTRES[np.arange(count) % 5] + rng.normal(0, [0.5, 0.8], (count, 2))).T.astype("f")


@pytest.mark.parametrize("order", [9, 12])
@pytest.mark.parametrize("name", ["cepstrum", "lsf", "reflection"])
def test_features_are_the_textbook_ones(name, order):
    audio = signals.speech(1, 8000) + signals.white(8000, 0.005)
    found = LpFeatures(name, order, top_hz=4000).of(audio[None], 8000)
    assert found.shape == (order, 98)
    for number in range(0, 98, 7):
        frame = np.convolve(audio[80 * number :][:240] * np.hamming(240), [1, -0.95])
        lags = np.correlate(frame, frame, "full")[len(frame) - 1 :]
        predictors = [linalg.solve_toeplitz(lags[:p], lags[1 : p + 1]) for p in range(1, order + 1)]
        inverse = np.r_[1, -predictors[-1], 0]
        angles = np.angle([np.roots(inverse + sign * inverse[::-1]) for sign in (1, -1)])
        expected = {
            "cepstrum": -2
            * np.fft.irfft(np.log(np.abs(np.fft.rfft(inverse, 8192))))[1 : order + 1],
            "lsf": np.sort(angles[(angles > 1e-6) & (angles < np.pi - 1e-6)]),
            "reflection": [predictor[-1] for predictor in predictors],
        }[name]
        assert found[:, number] == pytest.approx(expected, abs=5e-3)


def test_a_codebook_finds_the_clusters():
    features = blobs()
    book = Codebook.fit(features, 8)
    distances = np.square(features.T[:, None] - book.codewords).sum(axis=2)
    assert book.codewords.shape == (8, 2)
    assert -book.score(features) == pytest.approx(distances.min(axis=1).sum(), rel=1e-3)
    assert distances.min(axis=1).mean() < 0.5**2 + 0.8**2
    assert len(Codebook.fit(features, 5).codewords) == 5


def test_an_empty_cell_is_put_to_use():
    book = Codebook(np.vstack([CENTRES[:4], [[900, 900]]]).astype("f")).refit(blobs())
    assert np.sort(book.codewords[:, 0]) == pytest.approx(CENTRES[:, 0], abs=0.1)


def test_a_mixture_finds_the_gaussians():
    features = blobs()
    mixture = Mixture(np.full((5, 1), 0.2, "f"), CENTRES + 1, np.ones((5, 2), "f")).refit(features)
    assert mixture.means == pytest.approx(CENTRES, abs=0.15)
    assert np.sqrt(mixture.variances) == pytest.approx(np.tile([0.5, 0.8], (5, 1)), abs=0.1)
    each = stats.norm.logpdf(features.T[:, None], mixture.means, np.sqrt(mixture.variances))
    expected = special.logsumexp(each.sum(axis=2), axis=1, b=mixture.weights.T).sum()
    assert mixture.score(features) == pytest.approx(expected, rel=1e-4)
    assert Mixture.fit(features, 8).score(features) > 1.01 * expected


def test_the_wada_table_has_the_integrated_values():
    found = np.interp([-20, -10, 0, 10, 20, 40, 100], wada.SNRS_DB, wada.table())
    assert found == pytest.approx(
        [0.4094, 0.4121, 0.4618, 0.6673, 0.9558, 1.3573, 1.6268], abs=1e-4
    )
    assert (np.diff(wada.table()) > 0).all()


def test_margins_hold_nine_tenths():
    rng = np.random.default_rng(0)
    readings = rng.uniform(0, 30, 4000)
    truths = readings + rng.normal(0, 0.5 + readings / 10)
    low, high = np.transpose([*map(Margins.fit(readings[::2], truths[::2]).around, readings[1::2])])
    is_held = (low < truths[1::2]) & (truths[1::2] < high)
    for half in (readings[1::2] < 15, readings[1::2] >= 15):
        assert is_held[half].mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_silence_is_removed_whatever_the_blocks(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (rng.integers(1, 3), 60)).astype("f")
    samples = np.repeat(values, rng.choice([1, 1, 2, 19, 20, 21, 70], 60), axis=1)
    runs = itertools.groupby(range(samples.shape[1]), lambda n: samples[:, n].tolist())
    kept = [n for run in (list(run) for _, run in runs) if len(run) < 20 for n in run]
    remover = SilenceRemover(1000, len(samples))
    blocks = np.split(samples, np.sort(rng.integers(samples.shape[1], size=20 * seed)), axis=1)
    output = np.hstack([*map(remover.process, blocks), remover.flush()])
    assert np.array_equal(output, samples[:, kept])
    assert remover.original_places(np.arange(len(kept))).tolist() == kept


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_the_spectra_that_are_weighed_hold_all_the_energy(rate):
    audio = signals.white((1, 7 * rate))
    estimator = EnhancerEstimator(rate, 1, lambda cues: (0, 0, 0))
    estimator.add(audio)
    estimator.reading()
    assert estimator._sums[0] * estimator._energy_scale == pytest.approx(
        np.square(audio).sum(), rel=0.01
    )


def test_the_evidence_is_the_sums_that_it_says():
    power, gains = np.random.default_rng(0).random((2, 40, 129), np.float32)
    evidence, (speech, noise) = weigh(power, gains)
    steady = np.average(power, axis=0, weights=(1 - gains) ** 4)
    sums = [(part**n * power).sum() for part in (gains, 1 - gains) for n in (1, 2, 4)]
    assert evidence[:8] == pytest.approx([power.sum(), *sums, 40 * steady.sum()], rel=1e-3)
    assert speech == pytest.approx((gains**2 * power).sum(axis=1), rel=1e-4)
    assert noise == pytest.approx(((1 - gains) ** 2 * power + gains * steady).sum(axis=1), rel=1e-3)
    assert evidence.overlap == pytest.approx(evidence.noise_2, rel=0.03)
