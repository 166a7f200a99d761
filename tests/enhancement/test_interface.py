"""Types, layouts, streams, errors and workers, which are the same for every method."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from signals import RATE, level_db, si_sdr, speech, white

import unhiss
from unhiss import Enhancer, UnhissError, enhance, enhance_file
from unhiss.enhancement.catalogue import CATALOGUE

NOISY = speech(2) + white(2 * RATE)


@pytest.mark.parametrize("dtype", ["i2", ">i2", "i4", "u1", "f2", "f4", ">f4", "f8"])
def test_the_type_comes_back(dtype):
    kind = np.dtype(dtype)
    scale = 1 if kind.kind == "f" else 2.0 ** (8 * kind.itemsize - 1)
    offset = scale * (kind.kind == "u")
    audio = (NOISY * scale + offset).astype(kind)
    audio.flags.writeable = False
    output = enhance(audio, RATE)
    wanted = enhance((np.float64(audio) - offset) / scale, RATE)
    assert output.dtype == kind
    assert (np.float64(output) - offset) / scale == pytest.approx(wanted, abs=0.004 / kind.itemsize)


def test_full_scale_saturates_and_never_wraps():
    audio = np.clip(30 * speech(2) * 32768, -32768, 32767).astype(np.int16)
    unlimited = enhance(audio / 32768, RATE) * 32768
    assert np.abs(unlimited).max() > 32768
    assert np.abs(enhance(audio, RATE) - np.clip(unlimited, -32768, 32767)).max() <= 1


def test_layouts_give_the_same_audio_and_the_input_is_untouched():
    stereo = np.stack([NOISY, NOISY[::-1]], axis=1)
    before, wanted = stereo.copy(), enhance(stereo, RATE)
    assert np.array_equal(enhance(stereo.T, RATE), wanted.T)
    assert np.array_equal(enhance(np.repeat(stereo, 2, axis=0)[::2], RATE), wanted)
    assert np.array_equal(enhance(NOISY[:, None], RATE)[:, 0], enhance(list(NOISY), RATE))
    assert np.array_equal(stereo, before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"audio": [0, np.nan]}, "NaN or infinity, first at sample 1"),
        ({"audio": [np.inf]}, "infinity"),
        ({"audio": np.zeros((2, 2, 2))}, "3 dimensions"),
        ({"audio": np.zeros((1025, 1025))}, "1024 channels"),
        ({"method": "classic", "dereverb": True}, "cannot take out echo"),
        ({"jobs": 0}, "from 1 up"),
        ({"audio": "talk.wav"}, "floats or integer PCM"),
        ({"rate": 0}, "sample rate"),
        ({"rate": 16_000.5}, "whole number"),
        ({"method": "clasic"}, "did you mean 'classic'"),
        ({"max_reduction_db": -3}, "0 dB or more"),
        ({"noise": (2, 1)}, "run forward"),
        ({"noise": (5, 6)}, "after the recording has ended"),
        ({"noise": np.zeros(RATE)}, "not silent"),
        ({"noise": "missing.wav"}, "missing.wav"),
    ],
)
def test_an_error_names_the_cause(arguments, cause):
    with pytest.raises(UnhissError, match=cause):
        enhance(**{"audio": NOISY, "rate": RATE} | arguments)


@pytest.mark.parametrize("seed", range(30))
def test_block_sizes_never_change_a_stream(seed):
    rng, method = np.random.default_rng(seed), list(CATALOGUE)[seed % len(CATALOGUE)]
    rate, channels = rng.choice([1000, 8000, 11_025, 16_000, 44_100, 96_000]), rng.integers(1, 4)
    audio = white((rng.integers(rate), channels), 10 ** rng.uniform(-9, 6), seed)
    audio[rng.integers(rate) :][: rng.integers(rate // 4)] = 0
    enhancer = Enhancer(rate, channels, method=method)
    assert enhancer.latency <= 0.04 * rate
    whole = np.concatenate([enhancer.process(audio), enhancer.flush()])
    blocks = np.split(audio, np.sort(rng.integers(len(audio) + 1, size=40)))
    outputs = [enhancer.process(block) for block in blocks]
    assert [output.shape for output in outputs] == [block.shape for block in blocks]
    assert np.array_equal(np.concatenate([*outputs, enhancer.flush()]), whole)
    assert np.isfinite(whole).all()


@pytest.mark.parametrize("method", CATALOGUE)
def test_extreme_signals_stay_finite_and_no_louder(method):
    time = np.arange(2 * RATE)
    swell = white(len(time), 1) * np.geomspace(1e-30, 1e11, len(time))
    leap = white(len(time), 1) * np.where(time // 6000 % 2, 1e11, 1e-14)
    for audio in (time == RATE, time % 2, time // 50 % 2, np.ones(RATE), swell, swell[::-1], leap):
        output = enhance(np.float32(audio), RATE, method=method)
        assert level_db(output) < level_db(np.float32(audio)) + 0.5


def test_a_stream_is_late_by_its_latency():
    enhancer = Enhancer(RATE, max_reduction_db=0)
    output = np.concatenate([enhancer.process(NOISY), enhancer.flush()])
    assert output == pytest.approx(np.pad(NOISY, (enhancer.latency, 0)), abs=1e-7)


def test_a_stream_survives_a_bad_block_and_resets():
    enhancer = Enhancer(RATE)
    wanted = enhancer.process(NOISY)
    enhancer.reset()
    first = enhancer.process(NOISY[:5000])
    for block in (np.full(100, np.nan), np.zeros((100, 2))):
        with pytest.raises(UnhissError):
            enhancer.process(block)
    assert np.array_equal(np.concatenate([first, enhancer.process(NOISY[5000:])]), wanted)


def test_nothing_compiles_after_a_stream_is_made():
    from numba.core import event

    enhancer = Enhancer(48_000, 2)
    with event.install_recorder("numba:compile") as recorder:
        for length in (0, 1, 480, 5000):
            for block in (white((length, 2)), white((2, length)), np.zeros((length, 2), np.int16)):
                enhancer.process(block)
        enhancer.flush()
    assert not recorder.buffer


def test_threads_give_the_same():
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(enhance, [NOISY] * 8, [RATE] * 8))
    assert all(np.array_equal(output, enhance(NOISY, RATE)) for output in outputs)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_workers_give_the_same(start):
    wanted = enhance(NOISY, RATE)
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply_async(enhance, (NOISY, RATE)).get(120) == pytest.approx(wanted, abs=1e-5)


def test_a_file_gives_what_its_array_gives(tmp_path):
    audio = np.insert(speech(20) + white(20 * RATE), 9 * RATE, np.zeros(4 * RATE))
    unhiss.write(tmp_path / "in.wav", audio, RATE)
    enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", max_reduction_db=20)
    wanted = enhance(audio, RATE, max_reduction_db=20)
    assert np.array_equal(unhiss.read(tmp_path / "out.wav")[0], wanted)


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_noise_can_be_an_array_a_file_or_a_range(tmp_path, method):
    clean = np.pad(speech(3), (0, RATE))
    noisy = clean + white(len(clean))
    unhiss.write(tmp_path / "noise.wav", noisy[-RATE:], RATE)
    unhiss.write(tmp_path / "in.wav", noisy, RATE)
    wanted = enhance(noisy, RATE, method=method, noise=noisy[-RATE:])
    assert not np.array_equal(wanted, enhance(noisy, RATE, method=method))
    assert si_sdr(clean, wanted) > si_sdr(clean, noisy) + 4
    for noise in (tmp_path / "noise.wav", (3, 4), (3, 99)):
        assert np.array_equal(enhance(noisy, RATE, method=method, noise=noise), wanted)
    enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", method=method, noise=(3, 4))
    assert np.array_equal(unhiss.read(tmp_path / "out.wav")[0], wanted)


def test_a_trace_holds_the_insides_of_the_same_run():
    clean = np.pad(speech(3), (RATE, 0))
    noisy = clean + white(len(clean))
    trace = unhiss.trace(noisy, RATE, method="wiener")
    assert np.array_equal(trace.audio, enhance(noisy, RATE, method="wiener"))
    assert trace.gain.shape == (len(trace.time), len(trace.frequency))
    wiener = trace.prior_snr / (1 + trace.prior_snr)
    assert trace.gain[wiener > 0.3][5:] == pytest.approx(wiener[wiener > 0.3][5:], rel=1e-5)
    pause = trace.time < 0.9
    assert trace.noise_power[pause].mean() == pytest.approx(trace.power[pause].mean(), rel=0.35)
    assert trace.speech_presence[~pause, 5:30].mean() > 2 * trace.speech_presence[pause].mean()


@pytest.mark.parametrize("pitch", [100, 220])
def test_a_held_note_is_no_unmute_and_the_pause_after_it_no_mute(pitch):
    time = np.arange(2 * RATE) / RATE
    phase = 2 * np.pi * pitch * (time + 0.0005 * np.sin(30 * time))
    note = np.pad(sum(0.1 * np.sin(n * phase) / n for n in range(1, 18)), 2 * RATE)
    hiss = white(len(note), 5e-4)
    output = enhance(note + hiss, RATE, method="classic")
    assert level_db(output[2 * RATE : 3 * RATE]) > level_db(note[2 * RATE : 3 * RATE]) - 1
    assert level_db(output[-RATE:]) < level_db(hiss) - 10
