"""Each channel on its own, and long recordings in pieces."""

from dataclasses import dataclass

import numpy as np
import pytest
from signals import RATE, level_db, live, si_sdr, speech, white

import unhiss
from unhiss import configure, enhance, stages

HOST, GUEST = speech(4), speech(4, talker="cards") / 10
INTERVIEW = np.stack([HOST + white(len(HOST)), GUEST + white(len(HOST), 0.001, seed=1)], axis=1)


@pytest.mark.parametrize("method", ["auto", "fast", "classic", "masked-beta"])
def test_each_channel_comes_out_as_it_would_alone(method, tmp_path):
    audio = np.column_stack([INTERVIEW, white(len(HOST), 0.3, seed=2)])
    for run in (lambda x: enhance(x, RATE, method=method), lambda x: live(x, method=method)):
        assert np.array_equal(run(audio), np.column_stack([run(channel) for channel in audio.T]))
    unhiss.write(tmp_path / "in.wav", INTERVIEW, RATE)
    unhiss.enhance_file(tmp_path / "in.wav", tmp_path / "out.wav", method=method)
    assert np.array_equal(
        unhiss.read(tmp_path / "out.wav")[0], enhance(INTERVIEW, RATE, method=method)
    )


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_linked_channels_get_one_treatment(method):
    left, right = INTERVIEW.T
    mixes = np.column_stack([left, right, left + right])
    for output in (
        enhance(mixes, RATE, method=method, link=True),
        live(mixes, method=method, link=True),
    ):
        assert level_db(output[:, 0] + output[:, 1] - output[:, 2]) < level_db(left) - 50
        assert si_sdr(HOST, output[:, 0]) > si_sdr(HOST, left) + 2


def test_a_batch_of_clips_is_the_same_as_one_by_one():
    clips = white((1024, 1100))
    output = enhance(clips, 8000, method="classic")
    for number in (0, 500, 1023):
        assert np.array_equal(output[number], enhance(clips[number], 8000, method="classic"))
    with pytest.raises(unhiss.UnhissError, match="1024 at a time"):
        enhance(np.zeros((1025, 2000)), RATE)


def test_each_channel_has_its_own_noise_sample():
    noise = np.column_stack([white(RATE), white(RATE, 0.001)])
    guest = enhance(INTERVIEW, RATE, method="classic", noise=noise)[:, 1]
    assert np.array_equal(
        guest, enhance(INTERVIEW[:, 1], RATE, method="classic", noise=noise[:, 1])
    )


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_a_long_recording_has_no_seam_and_is_the_same_on_any_cores(method):
    clean = speech(7)
    noisy = np.tile(clean + white(len(clean)), 16 if method == "classic" else 10)
    output = enhance(noisy, RATE, method=method, jobs=1)
    assert np.array_equal(enhance(noisy, RATE, method=method, jobs=3), output)
    passes = output.reshape(-1, len(clean))[1:]
    assert np.ptp([si_sdr(clean, one) for one in passes]) < 0.3
    assert max(level_db(one - passes[1]) for one in passes[:-1]) < level_db(clean) - 24


@dataclass(frozen=True)
class CountsFrames(stages.Floor):
    def step(self, frame):
        frame.gain[:] = frame.number[0] > 2100


def test_a_stage_that_may_remember_hears_the_whole_recording():
    noisy = np.tile(speech(5) + white(5 * RATE), 9)
    output = enhance(noisy, RATE, method=configure("auto", {"floor": CountsFrames()}))
    assert level_db(output[: 33 * RATE]) < -100
    assert level_db(output[34 * RATE :]) > level_db(noisy) - 3
