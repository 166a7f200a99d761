"""Counting talkers, more of them than microphones, one alone, and who spoke when."""

import numpy as np
import pytest
import soxr
from separation.rooms import heard, meeting, mixed, scene, sdr, snr, voices
from signals import RATE, white

from unhiss import enhance, separate
from unhiss.separation import TalkersWarning, find_turns
from unhiss.separation.counting import count_talkers
from unhiss.separation.turns import Levels


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_each_of_those_who_take_turns_at_two_microphones_gets_an_output(count):
    mixture, talkers, _ = meeting([*range(count)] * 2)
    separated = separate(mixture, RATE)
    assert separated.shape == talkers.shape
    for talker in talkers.T:
        assert max(snr(talker, output) for output in separated.T) > 12


def test_eight_talkers_round_four_microphones():
    mixture, talkers, _ = meeting(range(8), 4, 8000, 4, places=np.linspace(-1, 1, 8))
    separated = separate(mixture, 8000, denoise=None)
    assert separated.shape == talkers.shape
    assert min(max(snr(one, output) for output in separated.T) for one in talkers.T) > 12
    assert snr(mixture[:, 0], separated.sum(axis=1)) > 40


def test_three_at_once_on_two_microphones():
    mixture, talkers = scene(10, talkers=3)
    assert sdr(talkers, separate(mixture, RATE)) > sdr(talkers, mixture[:, [0, 0, 0]]) + 6


@pytest.mark.parametrize("rt60", [0.05, 0.3])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_those_who_never_stop_for_each_other_are_counted(count, rt60):
    mixture, _ = scene(8, 8000, talkers=count, rt60=rt60)
    assert count_talkers(mixture / mixture.std(), 8000).found == count


@pytest.mark.parametrize("rate", [11_025, 44_100])
def test_a_meeting_at_another_rate(rate):
    mixture, talkers, _ = meeting([0, 1, 2])
    separated = separate(soxr.resample(mixture, RATE, rate), rate)
    assert sdr(talkers, soxr.resample(separated, rate, RATE)) > 12


def test_a_quiet_talker_is_not_lost():
    voice, time = voices(15)[1], np.arange(15 * RATE) // (3 * RATE)
    images = [heard(voice * (time % 3 == n), place, seed=n) for n, place in enumerate((1, -1, 0))]
    mixture, talkers = mixed([images[0], images[1], 0.15 * images[2]])
    assert snr(talkers[:, 2], separate(mixture, RATE, denoise=None)[:, 2]) > 6


def test_a_fan_is_not_a_talker():
    mixture, talkers, _ = meeting([0, 1, 0, 1])
    mixture += heard(white(len(mixture), 0.3 * mixture.std()), 0.2, seed=5)
    assert separate(mixture, RATE).shape == talkers.shape


def test_with_too_few_sources_nobody_is_lost_and_a_warning_says_so():
    mixture, _, _ = meeting([0, 1, 2])
    with pytest.warns(TalkersWarning, match="3 talkers were found but 2 asked for"):
        separated = separate(mixture, RATE, sources=2, denoise=None)
    assert separated.shape == mixture.shape
    assert snr(mixture[:, 0], separated.sum(axis=1)) > 40


@pytest.mark.parametrize("method", ["auto", "laplace"])
def test_one_talker_comes_out_whole(method):
    mixture, talker = mixed([heard(voices(6)[0], 0.5, rt60=0.3)], 60)
    separated = separate(mixture, RATE, method=method)
    assert separated.shape == talker.shape
    alone = enhance(mixture[:, :1], RATE, dereverb=False)
    assert snr(talker, separated) > min(snr(talker, alone), 25) - 4


@pytest.mark.parametrize("from_one_place", [False, True])
def test_one_talker_is_cleaner_from_six_microphones_than_from_one(from_one_place):
    image = heard(voices(6)[0], 0.5, microphones=6)
    noise = white(image.shape)
    noise = heard(noise[:, 0], -0.5, microphones=6, seed=5) if from_one_place else noise
    mixture, talker = image + noise * image.std() / noise.std(), image[:, :1]
    separated = separate(mixture, RATE)
    assert separated.shape == talker.shape
    assert snr(talker, separated) > snr(talker, enhance(mixture[:, :1], RATE, dereverb=False)) + 1


@pytest.mark.parametrize("denoise", ["after", None])
def test_who_spoke_when(denoise):
    mixture, _, wanted = meeting([0, 1, 2, 0, 2, 1])
    found = find_turns(separate(mixture, RATE, denoise=denoise), RATE)
    assert len(found) == len(wanted)
    assert (
        len({(turn.talker, talker) for turn, (talker, *_) in zip(found, wanted, strict=True)}) == 3
    )
    assert np.abs(np.subtract(found, wanted)[:, 1:]).max() < 0.6


def test_silence_and_steady_noise_have_no_turns():
    for sound in (np.zeros((0, 2)), np.zeros((RATE, 2)), white((3 * RATE, 2))):
        assert find_turns(sound, RATE) == []


@pytest.mark.parametrize("seed", range(5))
def test_turns_do_not_depend_on_blocks_or_level_and_lie_within_the_recording(seed):
    rng = np.random.default_rng(seed)
    gates = np.repeat(rng.random((20, 3)) < 0.3, 4000, axis=0)
    talkers = rng.standard_normal(gates.shape, np.float32) * (gates + np.float32(1e-3))
    levels = Levels(8000, 3)
    for block in np.split(1024 * talkers, np.sort(rng.integers(0, len(talkers), 6))):
        levels.add(block)
    turns = find_turns(talkers, 8000)
    assert turns == levels.turns(range(3))
    assert {turn.talker for turn in turns} == {0, 1, 2}
    assert all(0 <= start < stop <= 10 for _, start, stop in turns)
