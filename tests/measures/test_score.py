import sys
import tracemalloc

import numpy as np
import pesq
import pystoi
import pytest
import soxr

from unhiss import UnhissError
from unhiss.measures import MEASURES, LengthWarning, choose_measures, pesq_band, score

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CORE = [key for key, measure in MEASURES.items() if measure.extra is None]
WITH_REFERENCE = [key for key, measure in MEASURES.items() if measure.extra != "dnsmos"]


@pytest.fixture
def pesq_calls(monkeypatch):
    calls, real = [], pesq.pesq

    def spy(rate, clean, processed, mode):
        calls.append((rate, mode, len(clean) / rate))
        return real(rate, clean, processed, mode)

    monkeypatch.setattr(pesq, "pesq", spy)
    return calls


def test_default_keys_are_those_installed(pair, monkeypatch):
    scores = score(*pair(), 8000)
    assert list(scores) == [key for key in MEASURES if not key.startswith(("segsnr_un", "dnsmos"))]
    assert all(type(value) is float for value in scores.values())
    monkeypatch.setitem(sys.modules, "pesq", None)
    assert set(scores) - set(choose_measures()) == {"pesq", "pesq_raw", "csig", "cbak", "covl"}
    with pytest.raises(UnhissError, match='"pesq" extra'):
        score(*pair(), 8000, measures=["csig"])


def test_a_measure_alone_is_the_same_as_among_others(pair):
    x, y = pair(1.2, 16000)
    for key, value in score(x, y, 16000, measures=WITH_REFERENCE).items():
        assert score(x, y, 16000, measures=key) == {key: value}


def test_packages_give_the_same_numbers_when_called_directly(pair):
    x, y = pair(2, 16000)
    scores = score(x, y, 16000)
    assert scores["pesq"] == pytest.approx(pesq.pesq(16000, x, y, "wb"), abs=1e-4)
    narrowband = 0.999 + 4 / (1 + np.exp(4.6607 - 1.4945 * scores["pesq_raw"]))
    assert narrowband == pytest.approx(pesq.pesq(16000, x, y, "nb"), abs=1e-4)
    assert scores["stoi"] == pytest.approx(pystoi.stoi(x, y, 16000))
    assert scores["estoi"] == pytest.approx(pystoi.stoi(x, y, 16000, extended=True))


@pytest.mark.parametrize(
    ("rate", "measures", "modes"),
    [
        (8000, None, ["nb"]),
        (16000, None, ["nb", "wb"]),
        (16000, ["pesq", "csig", "cbak", "covl"], ["wb"]),
        (16000, ["pesq_raw"], ["nb"]),
        (16000, CORE, []),
    ],
)
def test_pesq_runs_once_for_each_band_needed(pair, pesq_calls, rate, measures, modes):
    score(*pair(1.2, rate), rate, measures=measures)
    assert sorted(mode for _, mode, _ in pesq_calls) == modes


def test_every_measure_points_the_way_it_says(pair):
    x, y = pair()
    good, bad = (score(x, x + k * (y - x), 8000, measures=WITH_REFERENCE) for k in (0.02, 1))
    for key in WITH_REFERENCE:
        assert good[key] != bad[key]
        assert (good[key] > bad[key]) == MEASURES[key].higher_is_better, key


def test_identical_and_silent_outputs_are_finite(talk):
    x = talk()
    best, worst = (score(x, y, 8000, measures=MEASURES) for y in (x, 0 * x))
    assert np.isfinite([*best.values(), *worst.values()]).all()
    expected = {"snr": 120, "sdr": 120, "segsnr": 35, "llr": 0, "stoi": 1, "pesq_raw": 4.5}
    assert {key: best[key] for key in expected} == pytest.approx(expected, abs=1e-5)
    expected = {"snr": 0, "sdr": -120, "si_sdr": -120, "snr_loss": 1, "stoi": 0, "pesq_raw": -0.5}
    assert {key: worst[key] for key in expected} == pytest.approx(expected, abs=1e-5)


def test_zeros_in_both_signals_do_not_move_the_scores(pair):
    x, y = pair(4)
    padded = (np.pad(np.insert(s, 16000, np.zeros(40000)), 90000) for s in (x, y))
    assert score(*padded, 8000) == pytest.approx(score(x, y, 8000), rel=0.08, abs=0.1)


def test_noise_where_the_reference_is_zero_counts(pair):
    x, y = pair()
    padded = score(np.pad(x, (0, 8000)), np.r_[y, (y - x)[:8000]], 8000)
    assert np.isfinite(list(padded.values())).all()
    assert padded["segsnr"] < score(x, y, 8000, measures="segsnr")["segsnr"] - 2


def test_48_khz_is_resampled_for_pesq_and_the_composites(pair):
    x, y = (soxr.resample(signal, 16000, 48000) for signal in pair(2, 16000))
    keys = ["pesq", "pesq_raw", "csig", "cbak", "covl", "stoi"]
    expected = score(*(soxr.resample(s, 48000, 16000) for s in (x, y)), 16000, measures=keys)
    assert score(x, y, 48000, measures=keys) == pytest.approx(expected, abs=0.01)
    assert (pesq_band(8000), pesq_band(48000)) == ("narrowband", "wideband")


def test_more_utterances_than_pesq_has_room_for(pesq_calls):
    rng = np.random.default_rng(0)
    time = np.arange(70 * 8000) / 8000
    x = 0.1 * rng.normal(size=len(time)) * (time % 0.41 < 0.2)
    y = x + 0.003 * rng.normal(size=len(time))
    whole = score(x, y, 8000, measures=["pesq", "stoi"])
    assert max(seconds for *_, seconds in pesq_calls) <= 18
    assert sum(seconds for *_, seconds in pesq_calls) == pytest.approx(70)
    assert whole == pytest.approx(score(x[:80000], y[:80000], 8000, measures=whole), rel=0.05)


def test_a_muted_stretch_of_a_long_recording_lowers_pesq(talk):
    x = talk(40)
    assert 2 < score(x, x * (np.arange(len(x)) < 160_000), 8000, measures="pesq")["pesq"] < 3.5


def test_memory_does_not_follow_the_length(pair):
    keys, peaks = ["snr", "segsnr", "si_sdr", "sdr", "llr"], []
    x, y = (signal.astype(np.float32) for signal in pair(30))
    for repeats in (1, 1, 10):  # the first run imports
        long = np.tile(x, repeats), np.tile(y, repeats)
        tracemalloc.start()
        score(*long, 8000, measures=keys)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_integer_pcm_channels_and_layouts(pair):
    x, y = (np.round(signal * 32768).astype(np.int16) for signal in pair(1))
    expected = pytest.approx(score(x / 32768, y / 32768, 8000, measures=CORE))
    both_x, both_y = np.column_stack([x, x]), np.column_stack([y, y])
    for clean, processed in [
        (x, y),
        (x.astype(">i4") << 16, y / 32768),
        (both_x, both_y.T),
        (both_x.T / 32768, y),
        (x, both_y),
        (np.column_stack([0 * x, x]), np.column_stack([0 * y, y])),
    ]:
        assert score(clean, processed, 8000, measures=CORE) == expected


def test_the_longer_signal_is_cut(pair):
    x, y = pair(3)
    expected = score(x[:20000], y[:20000], 8000)
    assert score(x, y[:20000], 8000) == score(x[:20000], y, 8000) == expected
    with pytest.warns(LengthWarning, match=r"3\.00 s.*1\.00 s"):
        score(x, y[:8000], 8000, measures="snr")


def test_estoi_repeats_and_leaves_the_global_generator_alone(talk):
    x = talk()
    before = repr(np.random.get_state())  # noqa: NPY002
    assert score(x, 0 * x, 8000, measures="estoi") == score(x, 0 * x, 8000, measures="estoi")
    assert repr(np.random.get_state()) == before  # noqa: NPY002


def test_errors_name_the_cause(pair):
    x, y = pair()
    blip = y - x + np.pad(np.sin(np.arange(400)), 7800)
    for arguments, options, cause in [
        ((0 * x, y, 8000), {}, "reference is silent"),
        ((0 * x + 0.1, y, 8000), {}, "reference is silent"),
        ((x[:100], y, 8000), {}, "reference is too short"),
        ((x, y[:0], 8000), {}, "processed signal is too short"),
        ((x[:2500], y[:2500], 8000), {"measures": "stoi"}, "too short for STOI"),
        ((blip, y, 8000), {"measures": "pesq"}, "no utterance"),
        ((x, y * np.nan, 8000), {}, "processed signal: audio holds NaN"),
        ((np.tile(x, (2, 1)), np.tile(y, (3, 1)), 8000), {}, "2 channels"),
        ((x, y, 4000), {}, "at least 8000 Hz"),
        ((x, y, 8000), {"measures": ["sisdr"]}, "did you mean 'si_sdr'"),
        ((x, y, 8000), {"snr_loss_limit_db": 0}, "above 0 dB"),
    ]:
        with pytest.raises(UnhissError, match=cause):
            score(*arguments, **options)
