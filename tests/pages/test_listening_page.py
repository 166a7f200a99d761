import json

import numpy as np
import pytest
from signals import RATE, speech, white

import unhiss
from unhiss.listening import mean_opinion_scores, write_test

NOISE_AND_SCORE = {"noisy": (0.03, 1), "fair": (0.005, 3), "best": (0.0005, 5)}
# What a listener hears: the level in the leading pause of the one track that is not muted.
NOISE_HEARD = """async () => {
  while (player.voices.filter((voice) => voice.volume.gain.value > 0.01).length !== 1
         || player.voices[player.track].volume.gain.value < 0.99) {
    await new Promise((done) => setTimeout(done, 10));
  }
  const pause = player.voices[player.track].source.buffer.getChannelData(0).slice(0, 9600);
  return Math.hypot(...pause) / Math.sqrt(pause.length);
}"""
CATCH_DOWNLOAD = """() => {
  URL.createObjectURL = (blob) => { window.download = blob; };
  HTMLAnchorElement.prototype.click = () => {};
}"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    root = tmp_path_factory.mktemp("listening")
    for system, (rms, _) in NOISE_AND_SCORE.items():
        (root / system).mkdir()
        for talker in ("austen", "cards"):
            clip = np.pad(speech(2, talker=talker), (RATE // 4, 0))
            unhiss.write(root / system / f"{talker}.wav", clip + white(len(clip), rms), RATE)
    return write_test([root / system for system in NOISE_AND_SCORE], root / "test.html")


def start(page, written):
    page.goto(written.page.as_uri())
    page.get_by_role("button", name="Start").click()


def rate_by_ear(page, letters="ABC"):
    for letter in letters:
        page.get_by_role("button", name=f"Version {letter}").click()
        noise = page.evaluate(NOISE_HEARD)
        score = 1 if noise > 0.012 else 3 if noise > 0.0015 else 5
        page.check(f"input[name={letter}][value='{score}']")


def save(page, path, control="Save my ratings"):
    if page.context.browser.browser_type.name == "firefox":  # whose driver tells of no download
        page.evaluate(CATCH_DOWNLOAD)
        page.get_by_text(control).click()
        path.write_text(page.evaluate("download.text()"), encoding="utf-8")
    else:
        with page.expect_download() as download:
            page.get_by_text(control).click()
        download.value.save_as(path)
    return json.loads(path.read_text(encoding="utf-8"))


def test_ratings_by_ear_reach_the_right_systems(page, written, tmp_path):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(written.page.as_uri())
    for name in ("Zoë", "<b>=Bo"):
        page.fill("#name", name)
        page.get_by_role("button", name="Start").click()
        for _ in range(2):
            rate_by_ear(page)
            page.click("#next")
        assert page.is_disabled("#another")
        assert save(page, tmp_path / f"{len(name)}.json")["name"] == name
        page.click("#another")
    results = mean_opinion_scores(written.key, [tmp_path])
    assert (results.listeners, results.clips, results.notes) == (2, 2, ())
    assert {o.system: o.mos.mean for o in results.opinions} == {"noisy": 1, "fair": 3, "best": 5}


def test_a_version_is_heard_before_it_is_rated_and_a_switch_keeps_the_place(page, written):
    start(page, written)
    assert page.is_disabled("input[name=A][value='3']")
    page.get_by_role("button", name="Original").click()
    assert page.evaluate(NOISE_HEARD) > 0.012
    began = page.evaluate("player.startedAt")
    page.keyboard.press("a")
    assert page.evaluate("[player.track, player.playing, player.startedAt]") == [1, True, began]
    page.keyboard.press("3")
    assert page.is_checked("input[name=A][value='3']")
    assert page.is_disabled("input[name=B][value='3']")
    assert page.is_disabled("#next")


@pytest.mark.parametrize("storage", [True, False])
def test_a_reload_loses_nothing(page, written, tmp_path, storage):
    if not storage:
        page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 0; }})")
    start(page, written)
    rate_by_ear(page)
    page.click("#next")
    rate_by_ear(page, "B")
    before = page.evaluate("session")
    assert page.is_visible("#unstored") != storage
    page.reload()
    if storage:
        page = page.context.new_page()
        page.goto(written.page.as_uri())
    assert page.evaluate("session") == before
    assert page.locator("input[name=B]:checked").count() == 1
    assert len(save(page, tmp_path / "part.json", "Save your ratings so far")["scores"]) == 4
    assert mean_opinion_scores(written.key, [tmp_path]).clips == 1


def test_a_listener_who_starts_again_counts_once(page, written, tmp_path):
    page.on("dialog", lambda dialog: dialog.accept())
    start(page, written)
    rate_by_ear(page)
    page.click("#next")
    rate_by_ear(page)
    save(page, tmp_path / "first.json", "Save your ratings so far")
    page.get_by_role("button", name="Start again").click()
    page.reload()
    assert page.inner_text("#number") == "1" and not page.locator(":checked").count()
    rate_by_ear(page)
    save(page, tmp_path / "again.json", "Save your ratings so far")
    results = mean_opinion_scores(written.key, [tmp_path])
    assert (results.listeners, results.ratings) == (1, 1)


def test_handing_over_midway_saves_what_was_rated(page, written, tmp_path):
    start(page, written)
    rate_by_ear(page)
    page.click("#hand-over")  # with no listener for it, the question is dismissed
    assert page.locator(":checked").count() == 3
    page.on("dialog", lambda dialog: dialog.accept())
    first = save(page, tmp_path / "first.json", "Hand over")
    page.get_by_role("button", name="Start").click()
    assert len(first["scores"]) == 3 and not page.locator(":checked").count()
    assert page.evaluate("session.listener") != first["listener"]


def test_every_listener_gets_an_order_of_their_own(page, written):
    page.goto(written.page.as_uri())
    orders = page.evaluate("Array.from({length: 2000}, () => newSession('').order.join())")
    assert len(set(orders)) == 2 * 6 * 6


def test_it_fits_a_phone(page, written):
    page.set_viewport_size({"width": 320, "height": 640})
    start(page, written)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
