import numpy as np
import pytest
import soxr
from signals import RATE, level_db, si_sdr, speech, white

from unhiss.report import new_report
from unhiss.report.survey import Survey

NAME = '<img src=x onerror="throw 1"></script>{{ 1 }}.wav'
CLEAN = speech(75)
NOISE = white(len(CLEAN))
NOISE[42 * RATE : 48 * RATE] *= 20
AUDIBLE = """async () => {
  const gains = () => player.voices.map((voice) => Math.round(100 * voice.volume.gain.value));
  while (!player.playing || gains().sort().join() !== "0,".repeat(player.voices.length - 1) + "100"
         || gains()[player.track] !== 100) await new Promise((done) => setTimeout(done, 10));
  return gains().indexOf(100);
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    with new_report(path) as made:
        made.add_enhanced(NAME, CLEAN + NOISE, CLEAN, RATE)
        first, second = CLEAN[: 3 * RATE, None], speech(3, talker="cards")[:, None]
        survey = Survey(RATE, 1, talkers=2)
        survey.add(first + second, first, second)
        made.add("two.wav", survey)
    return path


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_switch_changes_the_sound_and_keeps_the_place(page, report):
    page.goto(report.as_uri())
    button(page, "Play").click()
    assert page.evaluate(AUDIBLE) == 0
    began = page.evaluate("player.startedAt")
    button(page, "Cleaned").click()
    assert page.evaluate(AUDIBLE) == 1
    page.keyboard.press("3")
    assert page.evaluate(AUDIBLE) == 2
    assert page.evaluate("player.startedAt") == began
    page.keyboard.press("Space")
    playing, position = page.evaluate("[player.playing, player.position]")
    assert not playing
    assert position > 0


def test_a_click_on_a_picture_plays_it_from_there(page, report):
    page.goto(report.as_uri())
    picture = page.locator(".lane:visible").nth(1)
    picture.click(position={"x": 0.4 * picture.bounding_box()["width"], "y": 50})
    assert page.evaluate(AUDIBLE) == 1
    assert page.evaluate("player.offset") == pytest.approx(4, abs=0.05)


def test_the_tracks_are_the_passage_named_in_step_and_at_one_volume(page, report):
    page.goto(report.as_uri())
    last = page.locator(".passages button").last
    last.click()
    page.evaluate("loading")
    minutes, seconds = map(int, last.inner_text().split(":"))
    at = slice((60 * minutes + seconds) * RATE, (60 * minutes + seconds) * RATE + RATE // 2)
    heard = page.evaluate("player.buffers.map((b) => [...b.getChannelData(0).slice(0, 27000)])")
    heard, gains = [soxr.resample(np.float32(track), 48_000, RATE) for track in heard], []
    lag = np.correlate(heard[0], CLEAN[at]).argmax()  # Firefox leaves in the encoder's delay
    for track, expected in zip(heard, [CLEAN + NOISE, CLEAN, NOISE], strict=True):
        track = track[lag : lag + RATE // 2]
        assert si_sdr(expected[at], track) > 8
        gains.append(level_db(track) - level_db(expected[at]))
    assert np.ptp(gains) < 0.7


def test_names_stay_text_and_every_recording_plays_on_a_phone(page, report):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(report.as_uri())
    assert page.locator("nav button").all_inner_texts() == [NAME, "two.wav"]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth === 1200)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    button(page, "two.wav").click()
    button(page, "Talker 2").click()
    assert page.evaluate(AUDIBLE) == 2
    assert page.evaluate("player.duration") == pytest.approx(3, abs=0.08)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_verdict_comes_first_and_plays_what_it_warns_of(page, report):
    page.goto(report.as_uri())
    verdict = page.locator(".verdict").first
    assert verdict.bounding_box()["y"] < page.locator(".stats").first.bounding_box()["y"]
    assert "Some speech may have been lost" in verdict.inner_text()
    page.locator(".passages button").last.click()
    verdict.locator(".warning button").click()
    assert page.evaluate(AUDIBLE) == 0
    assert page.evaluate("+passage.dataset.start + player.offset") == pytest.approx(42, abs=0.7)


def test_a_click_on_a_band_plays_its_passage(page, report):
    page.goto(report.as_uri())
    band = page.locator(".band").last
    band.click()
    page.evaluate(AUDIBLE)
    chart, box = page.locator(".overview .chart").bounding_box(), band.bounding_box()
    start = 75 * (box["x"] - chart["x"]) / chart["width"]
    assert page.evaluate("+passage.dataset.start") == pytest.approx(start, abs=0.2) != 40


def test_the_keyboard_reaches_every_control_and_shows_where_it_is(page, report):
    page.goto(report.as_uri())
    controls = page.locator("button:visible, [tabindex]:visible")
    for index in range(controls.count()):
        page.keyboard.press("Tab")
        is_outlined = "e => e === document.activeElement && getComputedStyle(e).outlineWidth"
        assert controls.nth(index).evaluate(is_outlined) == "2px"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert page.evaluate(AUDIBLE) == 2


@pytest.mark.parametrize("control", [".band", ".play-from", ".play"])
def test_the_shortcuts_work_after_a_click(page, report, control):
    page.goto(report.as_uri())
    page.locator(f"{control}:visible").last.click()
    page.keyboard.press("2")
    assert page.evaluate(AUDIBLE) == 1
    page.keyboard.press("Space")
    playing, position = page.evaluate("[player.playing, player.position]")
    page.keyboard.press("ArrowRight")
    assert not playing
    assert page.evaluate("player.position") == pytest.approx(min(position + 1, 10), abs=0.1)
