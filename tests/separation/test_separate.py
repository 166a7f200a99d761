"""`separate` on arrays."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from separation.rooms import heard, mixed, scene, sdr, snr, voices
from signals import RATE, level_db, white

from unhiss import UnhissError, separate
from unhiss.separation import (
    Hybrid,
    Iva,
    Laplace,
    Separator,
    TalkersWarning,
    Wpe,
    multistage,
    threads,
)
from unhiss.separation.method import CATALOGUE
from unhiss.separation.priors import Prior

MIXTURE, TALKERS = scene()


def test_each_talker_is_as_the_first_microphone_hears_them_loudest_first():
    first, second = voices(6)
    mixture, talkers = mixed([heard(first, 1), heard(2 * second, -0.8, seed=1)])
    separated = separate(mixture, RATE)
    assert snr(talkers[:, 1], separated[:, 0]) > 15
    assert snr(talkers[:, 0], separated[:, 1]) > 12


@pytest.mark.parametrize("method", CATALOGUE)
def test_every_method_separates(method):
    turns = np.repeat(np.random.default_rng(0).random((2, 12)), RATE // 2, axis=1) ** 2
    first, second = voices(6) * turns
    mixture, talkers = mixed([heard(first, 1), heard(second, -0.8, seed=1)])
    assert sdr(talkers, separate(mixture, RATE, method=method, denoise=None)) > 8


@pytest.mark.parametrize(("denoise", "least"), [("after", 4), ("before", 3)])
def test_the_papers_system_separates(denoise, least):
    mixture, talkers = scene(4, 8000, snr_db=10, rt60=0.05)
    separated = separate(mixture, 8000, method=multistage(Hybrid()), denoise=denoise)
    assert sdr(talkers, separated) > sdr(talkers, mixture) + least


def test_auto_beats_plain_iva_in_noise():
    mixture, talkers = scene(snr_db=5)
    best = sdr(talkers, separate(mixture, RATE))
    assert best > sdr(talkers, mixture) + 9
    assert best > sdr(talkers, separate(mixture, RATE, method="laplace")) + 1
    assert best > sdr(talkers, separate(mixture, RATE, denoise=None)) + 2


def test_without_denoising_the_talkers_add_up_to_the_first_microphone():
    assert snr(MIXTURE[:, 0], separate(MIXTURE, RATE, denoise=None).sum(axis=1)) > 50


def test_fitting_stops_once_it_has_converged():
    few, many = (Separator(Iva(Laplace(), iterations=count)) for count in (200, 1000))
    results = [separate(MIXTURE, RATE, method=method, denoise=None) for method in (few, many)]
    assert np.array_equal(*results)


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100, 96_000])
def test_other_rates(rate):
    mixture = soxr.resample(MIXTURE, RATE, rate)  # which leaves an empty band, if it goes up
    assert sdr(TALKERS, soxr.resample(separate(mixture, rate), rate, RATE)) > 12


def test_three_talkers_at_once():
    mixture, talkers = scene(microphones=3, talkers=3)
    assert sdr(talkers, separate(mixture, RATE)) > sdr(talkers, mixture) + 12


def test_twelve_microphones_do_better_than_two():
    mixture, talkers = scene(microphones=12, snr_db=5)
    twelve, two = (sdr(talkers, separate(mixture[:, :count], RATE)) for count in (12, 2))
    assert twelve > two + 2


def test_spare_microphones_cancel_a_fan():
    mixture, talkers = scene(microphones=4)
    mixture += heard(white(len(mixture), 0.07), 0.2, microphones=4, rt60=0.03, seed=5)
    four, two = (sdr(talkers, separate(mixture[:, :count], RATE)) for count in (4, 2))
    assert four > two + 1


def test_one_source_is_the_loudest_talker():
    with pytest.warns(TalkersWarning, match="only the loudest"):
        assert np.array_equal(separate(MIXTURE, RATE, sources=1), separate(MIXTURE, RATE)[:, :1])
    alone = separate(MIXTURE[:, 0], RATE, sources=1, denoise=None)
    assert np.array_equal(alone, MIXTURE[:, :1])


def test_dereverberation_takes_out_late_echo():
    voice = voices(6)[0]
    wet, dry = heard(voice, 0.5, rt60=0.6), np.roll(voice, round(0.006 * RATE))[:, None]
    assert sdr(dry, Wpe().apply(wet, RATE)[:, :1]) > sdr(dry, wet[:, :1]) + 2
    assert sdr(TALKERS, separate(MIXTURE, RATE, dereverb=True)) > 8


@pytest.mark.parametrize("scale", [1e-3, 32768])
def test_the_level_and_a_dc_offset_do_not_matter(scale):
    assert snr(separate(MIXTURE, RATE), separate((MIXTURE + 0.1) * scale, RATE) / scale) > 35


def test_the_callers_layout_and_type_come_back():
    pcm = np.round(MIXTURE.T * 32768).astype(">i2")
    pcm.flags.writeable = False
    separated = separate(pcm, RATE)
    assert (separated.shape, separated.dtype) == (pcm.shape, pcm.dtype)
    assert sdr(TALKERS, separated.T) > 15


@pytest.mark.parametrize("method", ["auto", "hybrid", "ilrma"])
@pytest.mark.parametrize("length", [0, 1, 100, 900, 5001])
def test_short_and_silent_recordings(method, length):
    sound = MIXTURE[20_000 : 20_000 + length]
    separated = separate(sound, RATE, sources=2, method=method)
    assert separated.shape == (length, 2)
    assert np.isfinite(separated).all()
    assert separate(sound, RATE, method=method).shape in [(length, 1), (length, 2)]
    assert np.array_equal(separate(0 * sound, RATE, method=method), np.zeros((length, 1)))


def awkward_recordings():
    voice, time = voices(2)[0], np.arange(2 * RATE) / RATE
    yield np.c_[voice, np.roll(voice, 3)]
    yield np.c_[np.sin(2000 * np.pi * time), np.cos(2000 * np.pi * time)]
    yield np.eye(2 * RATE, 2, -9000)
    yield np.c_[MIXTURE[: 2 * RATE], MIXTURE[: 2 * RATE].sum(axis=1)]
    yield np.c_[voice, voice * (time > 1)]
    yield white((2 * RATE, 2))


@pytest.mark.parametrize("method", [*CATALOGUE, multistage(Hybrid())])
def test_awkward_recordings_give_bounded_output(method):
    for recording in awkward_recordings():
        separated = separate(recording, RATE, sources=2, method=method, denoise=None)
        assert level_db(separated) < level_db(recording) + 6


@pytest.mark.filterwarnings("ignore::unhiss.separation.TalkersWarning")
@pytest.mark.parametrize("sources", [None, 1, 8])
def test_awkward_recordings_give_bounded_output_for_any_count(sources):
    for recording in awkward_recordings():
        assert level_db(separate(recording, RATE, sources=sources)) < level_db(recording) + 6


def test_digital_silence_does_no_harm():
    padding = ((3 * RATE, 2 * RATE), (0, 0))
    separated = separate(np.pad(MIXTURE, padding), RATE)
    assert sdr(np.pad(TALKERS, padding), separated) > 15
    assert level_db(separated[: 2 * RATE]) < -90


@pytest.mark.parametrize(
    ("extra", "fault"),
    [
        (np.zeros(len(MIXTURE)), "channel 2 is silent"),
        (np.full(len(MIXTURE), 0.01), "channel 2 is silent"),
        (-0.5 * MIXTURE[:, 0], "channel 2 is a copy of channel 1"),
        (white(len(MIXTURE), 1e-3), "channel 2 holds only faint, steady noise"),
    ],
)
def test_unusable_channels_are_left_out_or_named(extra, fault):
    channels = np.c_[MIXTURE[:, 0], extra, MIXTURE[:, 1]].astype(np.float32)
    assert snr(separate(MIXTURE, RATE), separate(channels, RATE)) > 60
    with pytest.raises(UnhissError, match=fault):
        separate(channels[:, :2], RATE)


def test_a_quiet_microphone_is_still_used():
    assert sdr(TALKERS, separate(MIXTURE * [1, 1e-3], RATE)) > 15


@pytest.mark.parametrize(
    ("audio", "options", "message"),
    [
        (MIXTURE[:, 0], {}, "only one channel"),
        (MIXTURE, {"sources": 3, "method": "gauss"}, "each of 3 talkers.*use the method auto"),
        (MIXTURE, {"sources": 0}, "sources must be from 1"),
        (MIXTURE, {"sources": 1.5}, "sources must be from 1"),
        (MIXTURE, {"method": "ilmra"}, "did you mean 'ilrma'"),
        (MIXTURE, {"denoise": True}, "denoise must be"),
        (MIXTURE * np.nan, {}, "NaN"),
    ],
)
def test_refusals(audio, options, message):
    with pytest.raises(UnhissError, match=message):
        separate(audio, RATE, **options)


def test_a_prior_of_the_wrong_shape_is_refused():
    class Flat(Prior):
        def variances(self, demixer):
            yield np.ones((1, 2, 3)), demixer.framing.bins

    with pytest.raises(UnhissError, match="variances must be"):
        separate(MIXTURE, RATE, method=Separator(Iva(prior=Flat())))


def test_threads_never_change_the_result(monkeypatch):
    alone = separate(MIXTURE, RATE)
    monkeypatch.setattr(threads, "usable_cores", lambda: 3)
    monkeypatch.setattr(threads, "_LEAST_SHARE", 1000)
    with ThreadPoolExecutor(2) as pool:
        for result in pool.map(separate, [MIXTURE] * 2, [RATE] * 2):
            assert np.array_equal(result, alone)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_gives_the_same():
    here = separate(MIXTURE, RATE)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(separate, (MIXTURE, RATE)).get(120), here)
