"""Recordings that are worked on block by block."""

import tracemalloc

import numpy as np
import pytest
from separation.rooms import heard, meeting, mixed, scene, sdr, snr, voices

from unhiss import separate
from unhiss.separation import blocks, excerpts
from unhiss.separation.pipeline import Pipeline

RATE = 8000


def stretches(audio, seconds):
    return audio[: len(audio) // (seconds * RATE) * seconds * RATE].reshape(-1, seconds * RATE, 2)


@pytest.mark.parametrize("method", ["auto", "gauss"])
def test_talkers_keep_their_outputs_through_long_turns(method):
    first, second = voices(160, RATE)
    time = np.arange(len(first)) / RATE
    first = first * ((time < 60) | (time > 110))
    second = 0.6 * second * ((time > 50) & (time < 120))
    mixture, talkers = mixed([heard(first, 1, RATE), heard(second, -0.8, RATE, seed=1)], 25)
    separated = separate(mixture, RATE, method=method, denoise=None)
    for wanted, found in zip(stretches(talkers, 10), stretches(separated, 10), strict=True):
        assert snr(wanted, found) > 10


def test_a_talker_who_first_speaks_at_the_end_gets_an_output():
    mixture, talkers, _ = meeting([0, 1, 0, 0, 1, 2] * 10 + [3, 0], 4, RATE)
    separated = separate(mixture, RATE, denoise=None)
    assert separated.shape == talkers.shape
    for talker in talkers.T:
        assert max(snr(talker, output) for output in separated.T) > 12


@pytest.mark.filterwarnings("ignore::unhiss.separation.TalkersWarning")
def test_a_talker_who_moves_is_followed():
    first, second = voices(192, RATE)
    moved = np.arange(len(first)) > 120 * RATE
    moving = heard(second * ~moved, -0.8, RATE, seed=1) + heard(second * moved, -0.4, RATE, seed=2)
    mixture, talkers = mixed([heard(1.3 * first, 1, RATE), moving])
    separated = separate(mixture, RATE, sources=2, denoise=None)
    for part in (slice(0, 118 * RATE), slice(122 * RATE, None)):
        assert snr(talkers[part], separated[part]) > 12


def test_memory_does_not_grow_with_length():
    minute = scene(60, 4000)[0]

    def peaks(minutes):
        tracemalloc.start()
        excerpts.most_diverse(blocks.cut([minute] * minutes, 6000), 4000)
        choosing = tracemalloc.get_traced_memory()[1]
        pipeline = Pipeline(lambda: [minute] * minutes, 4000, 2, sources=2, denoise=None)
        tracemalloc.reset_peak()
        assert sum(map(len, pipeline.run())) == minutes * len(minute)
        separating = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([choosing, separating])

    assert (peaks(9) < 1.1 * peaks(3)).all()


@pytest.mark.parametrize("seed", range(8))
def test_cutting_keeps_any_stream(seed):
    rng = np.random.default_rng(seed)
    samples = rng.standard_normal((rng.integers(1, 900), 2), np.float32)
    pieces = list(blocks.cut(np.split(samples, np.sort(rng.integers(0, len(samples), 5))), 100))
    assert np.array_equal(np.concatenate(pieces), samples)
    assert {len(piece) for piece in pieces[:-1]} <= {100}
    assert len(pieces[-1]) < 150


def test_excerpts_come_from_all_through_and_skip_silence():
    pieces, length = blocks.sample_evenly((np.c_[[0, n * (n >= 500)]] for n in range(1500)), 32)
    kept = [piece.max() for piece in pieces]
    assert (len(kept), length) == (32, 3000)
    assert min(kept) >= 500
    assert np.diff([500, *kept, 1500]).max() < 70


@pytest.mark.parametrize("microphones", [2, 3])
def test_a_minute_of_digital_silence_stays_silent(microphones):
    mixture, talkers = scene(20, RATE, microphones)
    padding = ((60 * RATE, 0), (0, 0))
    separated = separate(np.pad(mixture, padding), RATE)
    assert np.abs(separated[: 58 * RATE]).max() < 1e-5
    assert sdr(talkers, separated[60 * RATE :]) > 12
