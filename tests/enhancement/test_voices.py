"""The default never takes a person for noise."""

import numpy as np
import pytest
from scipy.signal import fftconvolve
from signals import RATE, level_db, live, si_sdr, speech, white

from benchmarks.voices import cases
from unhiss import enhance, score

FIRST, SECOND = speech(3), speech(4, talker="cards")
CASES = dict(cases(FIRST, SECOND))


@pytest.mark.parametrize("name", CASES)
def test_a_voice_is_kept_from_its_first_sound(name):
    assert CASES[name].loss_db(enhance) < 3


def test_a_radio_voice_comes_out_no_worse():
    case = CASES["radio"]
    assert si_sdr(case.clean, enhance(case.noisy(), RATE)) > si_sdr(case.clean, case.noisy())


@pytest.mark.parametrize("count", [2, 3])
def test_voices_at_once_are_all_kept(count):
    voices = sum([speech(5), speech(5, talker="cards"), speech(10)[5 * RATE :]][:count])
    assert si_sdr(voices, enhance(voices, RATE)) > 18


@pytest.mark.parametrize("run", [enhance, live])
def test_speech_after_a_minute_of_noise_is_cleaned_as_well(run):
    clean, results = speech(5), []
    noisy = np.pad(clean, (60 * RATE, 0)) + white(65 * RATE)
    for seconds in (7, 65):
        output = run(noisy[-seconds * RATE :], RATE)[-len(clean) :]
        pesq = score(clean, output, RATE, measures="pesq", align=False)["pesq"]
        results.append((pesq, si_sdr(clean[:RATE], output[:RATE])))
    assert np.all(np.subtract(*results) < (0.05, 1))


def test_echo_goes_unless_it_is_to_be_kept():
    time = np.arange(RATE) / RATE
    response = white(RATE, 0.04) * 10 ** (-3 * time / 0.7) * (time > 0.005) + (time == 0)
    early, whole = (fftconvolve(speech(7), part)[: 7 * RATE] for part in (response[:800], response))
    noisy = whole + white(len(whole), whole.std() / 10)
    dry = enhance(noisy, RATE)
    assert si_sdr(early, dry) > si_sdr(early, noisy) + 2
    assert level_db(dry) > level_db(early) - 3
    assert si_sdr(whole, enhance(noisy, RATE, dereverb=False)) > 19
