import numpy as np
import pytest
from production.sounds import BUZZ, harmonics, hum, in_blocks
from scipy.signal import lfilter
from signals import RATE, level_db, live, speech, white

from unhiss import enhance
from unhiss.dsp.processors import Untouched, run_whole
from unhiss.production.hum import search, smoothing, without_hum
from unhiss.production.hum.cycles import Cycles

WAYS = pytest.mark.parametrize("jobs", [1, None], ids=["recording", "live"])


def remover(jobs, rate=RATE, channels=1):
    return without_hum(Untouched(channels), rate, channels, least_gain=0, jobs=jobs)


def dehummed(audio, jobs=1, rate=RATE):
    return run_whole(remover(jobs, rate), audio[:, None])[:, 0]


def share_db(sound, of):
    return 20 * np.log10(abs(sound @ of / (of @ of)))


@WAYS
@pytest.mark.parametrize(
    ("hertz", "amplitudes", "rate"),
    [
        (50.3, BUZZ, RATE),
        (59.6, dict.fromkeys(range(1, 40, 2), 1), 44_100),
        (50.1, {2: 1, 4: 0.5}, 8000),
        (49.7, {1: 1}, RATE),
    ],
)
def test_hum_falls_and_the_speech_stays(jobs, hertz, amplitudes, rate):
    clean = speech(10, rate, "austen" if 1 in amplitudes else "cards")  # whose pitch is not 100 Hz
    added, settled = hum(len(clean), hertz, amplitudes, rate), 0 if jobs else 3 * rate
    error = dehummed(clean + added, jobs, rate) - clean
    assert level_db(error[settled:]) < level_db(added) - (20 if jobs else 18)


@WAYS
def test_speech_noise_and_held_notes_are_untouched(jobs):
    sounds = [speech(10), speech(5, talker="cards"), white(5 * RATE), np.zeros(5 * RATE, "f4")]
    for hertz in (98, 100, 110, 120, 150, 180, 200, 220, 240, 300):
        for vibrato in (0, 0.01):
            pitch = hertz * (1 + vibrato * np.sin(2 * np.pi * 5.5 * np.arange(5 * RATE) / RATE))
            note = harmonics(pitch, BUZZ, rms=0.05) + white(len(pitch), 0.002)
            sounds += [note, np.concatenate([speech(2), note, speech(2)])]
    changed = [at for at, sound in enumerate(sounds) if (dehummed(sound, jobs) != sound).any()]
    assert changed == []


@WAYS
@pytest.mark.parametrize(("hertz", "seconds"), [(200.0, 2), (100.0, 9), (180.0, 6)])
def test_a_note_on_harmonics_of_the_hum_is_kept(jobs, hertz, seconds):
    note = harmonics(np.full(seconds * RATE, hertz), BUZZ, rms=0.05)
    clean = np.concatenate([speech(4), note, speech(4)])
    cleaned = dehummed(clean + hum(len(clean), 50, rms=0.005), jobs)[4 * RATE :][: len(note)]
    assert share_db(cleaned, note) == pytest.approx(0, abs=0.3)
    assert level_db(cleaned - note) < level_db(note) - 15


@WAYS
def test_hum_that_grows_louder_for_good_is_followed(jobs):
    added = hum(30 * RATE, 50, rms=0.03)
    added[: 8 * RATE] /= 6
    clean = speech(30)
    error = dehummed(clean + added, jobs) - clean
    assert level_db(error[26 * RATE :]) < level_db(added[26 * RATE :]) - 18


@WAYS
@pytest.mark.parametrize("mute", [0, 1e-5])
def test_nothing_is_put_into_a_mute(jobs, mute):
    clean = speech(12)
    noisy = clean + hum(len(clean))
    noisy[5 * RATE : 7 * RATE] = white(2 * RATE, mute)
    cleaned, lag = dehummed(noisy, jobs), 0 if jobs else RATE // 5
    assert np.abs(cleaned[5 * RATE + lag : 7 * RATE]).max() <= 10 * mute
    assert level_db((cleaned - clean)[10 * RATE :]) < level_db(hum(RATE)) - 15


@WAYS
def test_blocks_threads_and_level_change_nothing(jobs):
    clean = speech(40 if jobs else 8)
    noisy = np.stack([clean + hum(len(clean)), clean], axis=1)
    whole = run_whole(remover(jobs, channels=2), noisy)
    np.testing.assert_array_equal(in_blocks(remover(jobs and 3, channels=2), noisy, 0), whole)
    np.testing.assert_array_equal(whole[:, 1], clean)
    np.testing.assert_allclose(dehummed(noisy[:, 0] / 1000, jobs) * 1000, whole[:, 0], atol=1e-4)


def test_hum_that_begins_late_is_found():
    clean = speech(90)
    added = hum(len(clean)) * (np.arange(len(clean)) >= 57 * RATE)
    cleaned = in_blocks(remover(2), (clean + added)[:, None], 0)[:, 0]
    np.testing.assert_array_equal(cleaned, dehummed(clean + added))
    np.testing.assert_array_equal(cleaned[: 30 * RATE], clean[: 30 * RATE])
    assert level_db((cleaned - clean)[: 56 * RATE]) < level_db(added[-RATE:]) - 20
    assert level_db((cleaned - clean)[58 * RATE :]) < level_db(added[-RATE:]) - 20


@pytest.mark.parametrize("clean_up", [enhance, live])
def test_it_is_on_by_default_and_keeps_to_the_most_reduction(clean_up):
    clean = speech(10)
    added, late = hum(len(clean)), slice(3 * RATE, None)

    def left_db(**options):
        cleaned = clean_up(clean + added, RATE, method="classic", **options)
        return share_db((cleaned - clean)[late], added[late])

    assert left_db() < -25 < left_db(dehum=False)
    assert left_db(max_reduction_db=6) == pytest.approx(-6, abs=0.3)


def test_the_tables_agree_with_sums_of_sines():
    rng, basis = np.random.default_rng(0), Cycles(RATE, 60.2)
    cycles = np.cumsum(basis.step + rng.normal(0, 0.01, 5)) - 5
    places, knots = np.arange(4 * basis.hop), basis.hop * np.arange(5)
    waves = np.exp(2j * np.pi * np.outer(np.interp(places, knots, cycles), basis.numbers))
    windows = np.cos(np.pi / 2 * np.clip((places - knots[:, None]) / basis.hop, -1, 1)) ** 2
    samples, amplitudes = white(len(places), 1), rng.normal(size=(5, len(basis.numbers))) + 0.5j
    expected = windows * samples @ waves.conj() / basis.hop
    np.testing.assert_allclose(basis.analyse(samples, cycles), expected, atol=2e-3)
    expected = 2 * (windows.T @ amplitudes * waves).real.sum(axis=1)
    np.testing.assert_allclose(basis.synthesise(amplitudes, cycles), expected, atol=0.4)


def test_the_small_kernels_agree_with_numpy():
    samples, frames = white(3 * 4 * 192), np.empty((3, 384), np.float32)
    search._decimated_frames(samples, 3, search._WINDOW, np.empty(192, np.float32), frames)
    means = samples.reshape(-1, 3).mean(axis=1)
    expected = [means[192 * t :][:384] * search._WINDOW for t in range(3)]
    np.testing.assert_allclose(frames, expected, atol=1e-9)
    values, pole = white((20, 3)).astype(float) * (1 + 2j), [1, -np.exp(-1 / 4)]
    past, future = (lfilter([1], pole, each, axis=0) for each in (values, values[::-1]))
    np.testing.assert_allclose(smoothing.smooth(values, 4), past + future[::-1] - values)
