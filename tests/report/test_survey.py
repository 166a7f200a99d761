import tracemalloc

import numpy as np
import pytest
from signals import RATE, level_db, speech, white

from unhiss.errors import UnhissError
from unhiss.production.audit import Audit
from unhiss.report import new_report, survey
from unhiss.report.media import height_of, spectrogram
from unhiss.report.presenting import present
from unhiss.report.survey import Survey


def surveyed(original, *results, rate=RATE, block=100_000, **options):
    sounds = [sound.reshape(len(sound), -1) for sound in (original, *results)]
    if "talkers" not in options:
        options["audit"] = Audit(rate, sounds[0].shape[1])
        options["audit"].add(*sounds)
    made = Survey(rate, sounds[0].shape[1], **options)
    for start in range(0, len(original), block):
        made.add(*(sound[start : start + block] for sound in sounds))
    return made


def figures(shown):
    return {figure.name: float(figure.value.replace("−", "-")) for figure in shown["figures"]}


def test_a_minute_is_kept_whole():
    original = white(60 * 1000)
    (passage,) = surveyed(original, original / 2, rate=1000, talkers=1).finish().passages
    np.testing.assert_array_equal(passage.sounds[..., 0], [original, original / 2])


@pytest.mark.parametrize(("seconds", "block"), [(60.5, 777), (95, 10_000), (1000, 123_456)])
def test_passages_are_spread_out_and_are_what_they_claim(seconds, block):
    original = white(round(seconds * 1000))
    passages = surveyed(original, -original, rate=1000, block=block, talkers=1).finish().passages
    assert 3 <= len(passages) <= 6
    assert passages[0].start < seconds / 3
    assert passages[-1].start > seconds / 2
    for passage in passages:
        part = original[round(passage.start * 1000) :][:10_000]
        np.testing.assert_array_equal(passage.sounds[..., 0], [part, -part])


def test_the_passage_is_where_every_talker_speaks():
    first, second = white(200_000, seed=1), np.zeros(200_000, np.float32)
    first[:10_000] *= 30
    second[130_000:140_000] = white(10_000)
    made = surveyed(first + second, first, second, rate=1000, talkers=2, passages=1)
    assert [passage.start for passage in made.finish().passages] == [130]


def test_the_easiest_passages_are_not_favoured():
    original = white(240_000)
    kept = original * np.linspace(0.8, 1, len(original), dtype=np.float32)
    passages = surveyed(original, kept, rate=1000, talkers=1).finish().passages
    assert [passage.start for passage in passages] == [0, 40, 80, 120, 160, 200]


def test_memory_stops_growing_and_times_stay_true(monkeypatch):
    monkeypatch.setattr(survey, "_MAX_CELLS", 1000)
    talker, noise = white((2, 60_000, 1))
    made, held = Survey(1000, 1, talkers=1), {}
    tracemalloc.start()
    for minute in range(120):
        voice = talker * (10 if minute >= 90 else 1)
        made.add(voice + noise, voice)
        held[minute] = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert max(held.values()) < 1.3 * max(held[minute] for minute in range(10))
    trend = made.finish().trend
    assert len(trend.times) <= 1000
    np.testing.assert_array_equal(trend.wanted[0] > 10 * trend.unwanted[0], trend.times > 5400)


def test_the_figures_are_true():
    clean = speech(10) * (np.arange(10 * RATE) > 2 * RATE)
    noise = white(len(clean), 0.005)
    found = figures(present("", surveyed(clean + noise + 0.1, 0.5 * clean + 0.1 * noise)))
    assert found["Background"] == pytest.approx(-20, abs=0.2)
    assert found["Speech"] == pytest.approx(-6, abs=0.2)
    found = figures(present("", surveyed(clean + noise, clean + 0.1 * noise)))
    assert found["Original SNR"] == pytest.approx(level_db(clean) - level_db(noise), abs=0.5)
    first, second = speech(5), speech(5, talker="cards") / 2
    found = figures(present("", surveyed(first + second, first, second, talkers=2)))
    assert found == {"Talker 1": 6, "Talker 2": -6}


def test_the_chart_follows_the_noise():
    clean = speech(20)
    noisy = clean + white(len(clean)) * np.repeat(np.float32([0.5, 5]), 10 * RATE)
    chart = present("", surveyed(noisy, clean))["passages"][0]["chart"]
    heights = 100 - np.array([float(point.split(",")[1]) for point in chart.lines[0].split()])
    (zero, _), (next_up, label) = chart.levels[:2]
    snr_db = (heights - zero) / (next_up - zero) * int(label.split()[0])
    assert np.median(snr_db[:90]) == pytest.approx(16, abs=5)
    assert np.median(snr_db[110:]) == pytest.approx(-4, abs=5)


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_a_tone_is_drawn_at_its_label(rate):
    tone = np.sin(2 * np.pi * 2000 * np.arange(rate, dtype=np.float32) / rate)
    column = spectrogram(tone[:, None], rate)[:, 600]
    height = 1 - (column.argmax() + 0.5) / len(column)
    assert height == pytest.approx(height_of(2000, rate), abs=0.01)


@pytest.mark.parametrize(
    ("shape", "rate", "rms"),
    [
        ((0, 1), RATE, 0.1),
        ((1, 1), RATE, 0.1),
        ((1, 1), 192_000, 0.1),
        ((100, 2), 44_100, 0.1),
        ((RATE, 1), RATE, 0.0),
        ((RATE, 6), 11_025, 10_000),
        ((3000, 1), 1000, 1e-6),
        ((192_000, 2), 192_000, 0.1),
    ],
)
def test_any_recording_gives_a_page(tmp_path, shape, rate, rms):
    original = white(shape, rms)
    with new_report(tmp_path / "r.html") as report:
        if shape[0]:
            report.add_enhanced("x", original, original / 2, rate)
        else:
            report.add("x", Survey(rate, 1, audit=Audit(rate, 1)))
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ("too short or too silent" in text) == (shape[0] < rate or not rms)
    assert not {"nan", "inf"} & set(text.replace(",", " ").replace(">", " ").split())


def test_sounds_must_be_in_step(tmp_path):
    with pytest.raises(UnhissError, match="but the result"), new_report(tmp_path / "r.html") as r:
        r.add_enhanced("x", speech(1), speech(2), RATE)
    assert not list(tmp_path.iterdir())
