"""Recordings that are worked on block by block."""

import tracemalloc

import numpy as np
import pytest
from separation.rooms import heard, mixed, scene, sdr, snr, voices

from unhiss import separate
from unhiss.dsp.samples import joined
from unhiss.separation import blocks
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


def test_a_talker_who_moves_is_followed():
    first, second = voices(192, RATE)
    moved = np.arange(len(first)) > 120 * RATE
    moving = heard(second * ~moved, -0.8, RATE, seed=1) + heard(second * moved, -0.4, RATE, seed=2)
    mixture, talkers = mixed([heard(1.3 * first, 1, RATE), moving])
    separated = separate(mixture, RATE, denoise=None)
    for part in (slice(0, 118 * RATE), slice(122 * RATE, None)):
        assert snr(talkers[part], separated[part]) > 12


def test_memory_does_not_grow_with_length():
    minute = np.ascontiguousarray(scene(60, 4000)[0].T)

    def peak(minutes):
        pipeline = Pipeline(4000, 2, 2, "auto", None, False)
        tracemalloc.start()
        length = sum(block.shape[1] for block in pipeline.run(lambda: [minute] * minutes))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert length == minutes * minute.shape[1]
        return most

    assert peak(10) < 1.1 * peak(3)


@pytest.mark.parametrize("seed", range(8))
def test_cutting_and_fading_restore_any_stream(seed):
    rng = np.random.default_rng(seed)
    samples = rng.standard_normal((2, rng.integers(1, 900)), np.float32)
    parts = np.split(samples, np.sort(rng.integers(0, samples.shape[1], 5)), axis=1)
    restored = joined(blocks.cross_faded(blocks.cut(parts, 100, 12), 12))
    assert np.array_equal(restored, samples)


def test_excerpts_come_from_all_through_and_skip_silence():
    pieces = (np.array([[0, n * (n >= 500)]]) for n in range(1500))
    kept = [piece.max() for piece in blocks.spread(pieces, 32)]
    assert len(kept) == 32
    assert min(kept) >= 500
    assert np.diff([500, *kept, 1500]).max() < 70


@pytest.mark.parametrize("microphones", [2, 3])
def test_a_minute_of_digital_silence_stays_silent(microphones):
    mixture, talkers = scene(20, RATE, microphones)
    padding = ((60 * RATE, 0), (0, 0))
    separated = separate(np.pad(mixture, padding), RATE)
    assert np.abs(separated[: 58 * RATE]).max() < 1e-5
    assert sdr(talkers, separated[60 * RATE :]) > 12
