"""Each vectorised measure against its definition, written one frame at a time."""

import numpy as np
import pytest
from scipy.linalg import convolution_matrix, toeplitz
from scipy.signal import lfilter

from unhiss import UnhissError
from unhiss.measures import score, score_separation
from unhiss.measures.bands import CENTRES_HZ, IMPORTANCE, WIDTHS_HZ

EPS = 2.0**-52


def frames(x, y, window):
    width, hop = len(window), len(window) // 4
    for start in range(0, (len(x) - width) // hop * hop, hop):
        yield [(signal[start : start + width] + EPS) * window for signal in (x, y)]


def spectrum(frame):
    size = 2 ** int(np.ceil(np.log2(2 * len(frame))))
    return np.abs(np.fft.fft(frame, size))[: size // 2]


def bands(values, rate):
    bins, per_hz, out = np.arange(len(values)), 2 * len(values) / rate, []
    for centre, width in zip(CENTRES_HZ, WIDTHS_HZ, strict=True):
        shape = 70 / width * np.exp(-11 * ((bins - int(centre * per_hz)) / (width * per_hz)) ** 2)
        out.append(values @ (shape * (shape > np.exp(-30 / 4.606))))
    return np.array(out)


def slopes_and_weights(frame, rate):
    level = 10 * np.log10(np.maximum(bands(spectrum(frame) ** 2, rate), 1e-10))
    slope, weights = np.diff(level), []
    for i in range(24):
        n = i
        if slope[i] > 0:
            while n < 24 and slope[n] > 0:
                n += 1
            nearest = level[n - 1]
        else:
            while n >= 0 and slope[n] <= 0:
                n -= 1
            nearest = level[n + 1]
        weights.append(20 / (20 + level.max() - level[i]) / (1 + nearest - level[i]))
    return slope, np.array(weights)


def all_pole(frame, order):
    r = np.array([frame[lag:] @ frame[: len(frame) - lag] for lag in range(order + 1)])
    a = np.r_[1, -np.linalg.solve(toeplitz(r[:-1]), r[1:])]
    c = np.zeros(order + 1)
    for m in range(1, order + 1):
        c[m] = -a[m] - sum(k / m * c[k] * a[m - k] for k in range(1, m))
    return a, toeplitz(r), c


def frame_values(x, y, rate):
    snr = 10 * np.log10(x @ x / ((x - y) @ (x - y) + EPS) + EPS)
    bx, by = (bands(spectrum(f) / spectrum(f).sum(), rate) for f in (x, y))
    band_snr = 10 * np.log10(bx**2 / np.maximum((bx - by) ** 2, EPS))
    (sx, ux), (sy, uy) = (slopes_and_weights(f, rate) for f in (x, y))
    (ax, rx, cx), (ay, ry, cy) = (all_pole(f, 10 if rate < 10_000 else 16) for f in (x, y))
    ex, ey, cross = ax @ rx @ ax, ay @ ry @ ay, ay @ rx @ ay
    return {
        "segsnr": np.clip(snr, -10, 35),
        "segsnr_unclamped": snr,
        "fwsegsnr": np.clip(band_snr @ bx**0.2 / np.sum(bx**0.2), -10, 35),
        "wss": (ux + uy) @ (sx - sy) ** 2 / np.sum(ux + uy),
        "llr": min(np.log(cross / ex), 2),
        "itakura_saito": min(cross / ey + np.log(ey / ex) - 1, 100),
        "cepstral": min(10 * np.sqrt(2) / np.log(10) * np.linalg.norm(cx - cy), 10),
    }


@pytest.mark.parametrize(("rate", "seconds"), [(8000, 2.2), (16000, 0.5), (44100, 0.3)])
def test_frame_measures(pair, rate, seconds):
    x, y = pair(seconds, rate)
    width = round(0.03 * rate)
    window = 0.5 * (1 - np.cos(2 * np.pi * np.arange(1, width + 1) / (width + 1)))
    rows = [frame_values(*both, rate) for both in frames(x, y, window)]
    for key, value in score(x, y, rate, measures=rows[0]).items():
        kept = len(rows) if "snr" in key else int(0.95 * len(rows) + 0.5)
        assert value == pytest.approx(np.mean(sorted(row[key] for row in rows)[:kept]), rel=1e-5)


@pytest.mark.parametrize("limit", [3, 12.5])
def test_snr_loss(pair, limit):
    x, y = pair(0.6)
    losses = []
    for both in frames(x, y, np.hamming(160)):
        bx, by = (bands(spectrum(frame), 8000) for frame in both)
        loss = np.minimum(abs(20 * np.log10(bx / by)), limit) / limit
        losses.append(loss @ IMPORTANCE / IMPORTANCE.sum())
    result = score(x, y, 8000, measures="snr_loss", snr_loss_limit_db=limit)
    assert result["snr_loss"] == pytest.approx(np.mean(losses))


def decibels(wanted, unwanted):
    return 10 * np.log10(wanted @ wanted / (unwanted @ unwanted))


def test_snr_and_si_sdr(pair):
    x, y = pair(5)
    y = 0.7 * y + 0.05
    scores = score(x, y, 8000, measures=["snr", "si_sdr"])
    assert scores["snr"] == pytest.approx(decibels(x, y - x))
    x, y = x - x.mean(), y - y.mean()
    target = (y @ x) / (x @ x) * x
    assert scores["si_sdr"] == pytest.approx(decibels(target, y - target))


def test_bss_eval_against_least_squares(talk):
    references = np.column_stack([talk(1, seed=seed) for seed in (1, 2)])
    estimates = lfilter([1, 0.5, -0.2], 1, references @ [[0.2, 1], [1, -0.3]], axis=0)
    estimates += 0.003 * np.random.default_rng(0).normal(size=estimates.shape)
    scores = score_separation(references, estimates)
    assert list(scores.pairing) == [1, 0]

    padded = np.pad(estimates[:, ::-1], ((0, 511), (0, 0)))
    delayed = [convolution_matrix(reference, 512) for reference in references.T]
    both = np.hstack(delayed)
    explained = both @ np.linalg.lstsq(both, padded)[0]
    for source, (basis, y, z) in enumerate(zip(delayed, padded.T, explained.T, strict=True)):
        s = basis @ np.linalg.lstsq(basis, y)[0]
        assert scores.sdr[source] == pytest.approx(decibels(s, y - s), abs=1e-5)
        assert scores.sir[source] == pytest.approx(decibels(s, z - s), abs=1e-5)
        assert scores.sar[source] == pytest.approx(decibels(z, y - z), abs=1e-5)
    alone = score(references[:, 0], estimates[:, 1], 8000, measures="sdr")
    assert alone["sdr"] == pytest.approx(scores.sdr[0])


def test_separation_with_spare_silent_and_perfect_estimates(talk):
    a, b = talk(1, seed=1), np.sin(np.arange(8000.0))
    scores = score_separation(np.column_stack([a, b]), np.column_stack([b, 0 * a, a])[:-1])
    assert list(scores.pairing) == [2, 0]
    assert np.all((scores.sdr > 100) & (scores.sdr <= 120))


def test_separation_refuses_what_it_cannot_score(talk):
    two = np.column_stack([talk(1, seed=1), talk(1, seed=2)])
    for references, estimates, cause in [
        (two, two[:, :1], "as many estimates"),
        (two * [1, 0], two, "reference 2 of 2 is silent"),
        (two[:1000], two, "too short"),
        (np.tile(two, 9), np.tile(two, 9), "limit of 16"),
    ]:
        with pytest.raises(UnhissError, match=cause):
            score_separation(references, estimates)
