import numpy as np
import pytest
from scipy import signal
from signals import RATE, speech, white

from unhiss import UnhissError, assess, mix, score, write
from unhiss.assessment import Assessor, assess_file
from unhiss.assessment.audible import HighPass, sections, with_gaps_zeroed
from unhiss.assessment.files import Segment, assess_segments
from unhiss.audio import resample
from unhiss.snr.activity import stretches

TALK = speech(6)
TIME = np.arange(len(TALK)) / RATE


def in_room(rt60):
    time = np.arange(RATE) / RATE
    response = white(RATE, 0.05) * 10 ** (-3 * time / rt60) * (time > 0.005) + (time == 0)
    early, late = (part @ part for part in np.split(response, [RATE // 20]))
    return signal.fftconvolve(TALK, response)[: len(TALK)], 10 * np.log10(early / late)


def hum(hertz):
    return sum(np.sin(2 * np.pi * hertz * n * TIME + n) / n for n in range(1, 8))


FAULTS = {
    "none": TALK,
    "noise": mix(TALK, white(len(TALK)), 8),
    "mains hum": mix(TALK, hum(59.9), 12),
    "echo": in_room(0.8)[0],
    "clipping": (20 * TALK).clip(-1, 1),
    "narrow band": resample(resample(TALK, RATE, 8000), 8000, RATE),
    "too quiet": TALK / 100,
    "no speech": white(3 * RATE),
    "silent": np.full(RATE, 0.1),
    "too short": TALK[: RATE // 4],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_main_fault_is_named(fault):
    assert assess(FAULTS[fault], RATE).fault == fault


def test_the_figures_are_near_the_truth():
    noisy = assess(FAULTS["noise"], RATE)
    assert noisy.snr_db == pytest.approx(8, abs=1)
    assert noisy.snr_low_db < noisy.snr_db < noisy.snr_high_db
    assert (noisy.hum_hz, noisy.clipped_share, noisy.seconds, noisy.dnsmos) == (None, 0, 6, None)
    humming = assess(FAULTS["mains hum"], RATE)
    assert (humming.hum_hz, humming.hum_db) == (60, pytest.approx(-12, abs=3))
    clipped = np.mean(np.abs(FAULTS["clipping"]) == 1)
    assert assess(FAULTS["clipping"], RATE).clipped_share == pytest.approx(clipped, rel=0.05)
    tone = 0.1 * np.sin(2 * np.pi * 997 * TIME)
    assert assess(tone, RATE).loudness_lufs == pytest.approx(-23.01, abs=0.15)


@pytest.mark.parametrize("rt60", [0.4, 0.9])
def test_clarity_follows_the_room(rt60):
    echoing, clarity_db = in_room(rt60)
    found = assess(mix(echoing, white(len(TALK)), 20), RATE)
    assert found.clarity_db == pytest.approx(clarity_db, abs=4)
    assert found.snr_db == pytest.approx(20, abs=2)


@pytest.mark.parametrize("through", [8000, 11_025, 16_000])
def test_the_bandwidth_is_the_real_one(through):
    stored = resample(resample(TALK + white(len(TALK), 1e-3), RATE, through), through, 48_000)
    found = assess(np.rint(32767 * stored).astype(np.int16), 48_000)
    assert found.bandwidth_hz == pytest.approx(through / 2, rel=0.1)


@pytest.mark.parametrize("hertz", [4, 15, 19.5])
def test_rumble_too_low_to_hear_changes_nothing(hertz):
    rumbling = mix(TALK, np.cos(2 * np.pi * hertz * TIME), 0)
    assert assess(rumbling, RATE).snr_db == pytest.approx(assess(TALK, RATE).snr_db, abs=0.5)


def test_a_gap_under_rumble_is_found_to_the_sample():
    gapped = np.float32(white(2 * RATE, 0.1) + np.cos(2 * np.pi * 90 * TIME[: 2 * RATE]))
    gapped[RATE : RATE + 4000] = 0
    rumbling = gapped + np.float32(np.cos(2 * np.pi * 15 * TIME[: 2 * RATE]))
    found = with_gaps_zeroed(HighPass(RATE).process(rumbling), rumbling, RATE)
    assert np.array_equal(found == 0, gapped == 0)


def test_rumble_over_digital_silence_changes_nothing():
    parts = np.split(speech(6) + white(6 * RATE, 3e-4), 3)
    gapped = np.concatenate([np.pad(part, (0, RATE // 2)) for part in parts])
    rumble = 0.07 * np.cos(2 * np.pi * 15 / RATE * np.arange(len(gapped)))
    plain, rumbling = (assess(sound, RATE) for sound in (gapped, gapped + rumble))
    assert rumbling.snr_db == pytest.approx(plain.snr_db, abs=1)
    assert np.ravel(rumbling.speech) == pytest.approx(np.ravel(plain.speech), abs=0.05)


@pytest.mark.parametrize("noise", [0, 0.02], ids=["digital silence", "noise"])
def test_speech_is_found_where_it_is(noise):
    words = speech()[RATE // 2 : 5 * RATE // 2]
    audio = np.concatenate([np.pad(words, (3 * RATE, 0)), np.pad(words, (2 * RATE, RATE))])
    found = assess(audio + white(len(audio), noise), RATE)
    assert np.ravel(found.speech) == pytest.approx([3, 5, 7, 9], abs=0.15)
    assert found.speech_share == pytest.approx(0.4, abs=0.03)


def test_short_pauses_are_closed_and_blips_dropped():
    times = np.r_[np.arange(0, 1, 0.01), np.arange(1.15, 2, 0.01), 3, np.arange(4, 5, 0.01)]
    assert np.ravel(stretches(times, 5, 30)) == pytest.approx([0, 2, 4, 5], abs=0.04)
    assert stretches(np.zeros(0), 5, np.inf) == []
    # With a C50 of 4.7 dB, an even decay has an RT60 of 0.5 s.
    assert stretches(times, 5, 4.7)[0][1] == pytest.approx(2.2, abs=0.04)


def test_two_voices_at_once_read_as_clean():
    assert assess(TALK + speech(6, talker="cards"), RATE).snr_db > 22


@pytest.mark.parametrize("rate", [1000, 8000, 44_100, 192_000])
def test_the_high_pass_is_scipys(rate):
    design = signal.cheby2(12, 70, 20, "high", fs=rate, output="sos")
    responses = [
        signal.freqz_sos(sos, np.arange(60), fs=rate)[1] for sos in (sections(rate), design)
    ]
    np.testing.assert_allclose(*responses, atol=1e-4)
    noise, high_pass = white(2 * rate), HighPass(rate)
    output = np.concatenate([high_pass.process(part) for part in np.split(noise, 2)])
    np.testing.assert_allclose(output[rate:], signal.sosfilt(design, noise)[rate:], atol=1e-5)


@pytest.mark.parametrize("rate", [1000, 8000, 22_050, 96_000])
def test_blocks_do_not_matter_at_any_rate(rate):
    audio, assessor = resample(FAULTS["noise"], RATE, rate), Assessor(rate)
    for block in np.split(audio, np.sort(np.random.default_rng(rate).integers(len(audio), size=9))):
        assessor.add(block)
    assert assessor.finish() == assess(audio, rate)


def test_a_file_gives_each_channel_and_segment_its_own(tmp_path):
    call = np.stack([FAULTS["noise"], TALK], axis=1).astype(np.float32)
    write(path := tmp_path / "call.wav", call, RATE)
    assert [one.fault for one in assess_file(path)] == ["noise", "none"]
    segments = [Segment(3), Segment(1, 4), Segment(7, 1)]
    found = assess_segments(path, segments)[0]
    assert found.keys() == set(segments[:2])
    for segment, part in zip(segments, (call[3 * RATE :], call[RATE : 5 * RATE]), strict=False):
        assert found[segment][0].seconds == len(part) / RATE
        assert found[segment][0].snr_db == pytest.approx(assess(part[:, 0], RATE).snr_db, abs=0.1)
    with pytest.raises(UnhissError, match="one channel"):
        assess(call, RATE)


def test_a_hole_in_a_segment_is_told(tmp_path):
    write(path := tmp_path / "talk.ogg", np.tile(FAULTS["noise"], 3), RATE)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 4] + data[len(data) // 3 :])
    with pytest.raises(UnhissError, match="damaged"):
        assess_segments(path, [Segment(3, 4)])


def test_dnsmos_tells_clean_from_noisy_here_and_in_score():
    clean, noisy = TALK[: 5 * RATE], FAULTS["noise"][: 5 * RATE]
    rating = assess(noisy, RATE, dnsmos=True).dnsmos
    assert 1 < rating < assess(clean, RATE, dnsmos=True).dnsmos - 0.4 < 4.6
    assert score(clean, noisy, RATE, measures="dnsmos") == pytest.approx({"dnsmos": rating})
