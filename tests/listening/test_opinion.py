"""The ratings here are simulated."""

import json

import numpy as np
import pytest
from scipy import stats

from unhiss.errors import FileError
from unhiss.listening import mean_opinion_scores
from unhiss.listening.opinion import estimate
from unhiss.listening.records import Key


@pytest.fixture
def key(tmp_path):
    path = tmp_path / "test.key.json"
    path.write_text(Key("t", ["noisy", "clean"], {"x": ["x0", "x1"], "y": ["y0", "y1"]}).text())
    return path


def ratings(path, scores, **changes):
    header = {"format": "unhiss ratings", "version": 1, "test": "t", "listener": "a"}
    record = header | {"revision": len(scores), "scores": scores} | changes
    path.write_text(json.dumps(record, indent=1))
    return path


def coverage(listeners, clips, spreads, missing=0.0, runs=1000):
    random, hits = np.random.default_rng(0), 0
    shapes = [(listeners, 1), (1, clips), (listeners, clips)]
    for _ in range(runs):
        scores = sum(random.normal(0, s, shape) for s, shape in zip(spreads, shapes, strict=True))
        scores = np.clip(np.rint(3 + scores), 1, 5)
        scores[random.random(scores.shape) < missing] = np.nan
        found = estimate(scores, 1, 5)
        hits += found.low <= 3 <= found.high
    return hits / runs


@pytest.mark.parametrize("missing", [0.0, 0.3])
@pytest.mark.parametrize("spreads", [(0.5, 0.5, 0.6), (0.8, 0.1, 0.5), (0.1, 0.8, 0.5), (0, 0, 1)])
@pytest.mark.parametrize("size", [(5, 12), (20, 12)])
def test_intervals_cover_the_true_mean(size, spreads, missing):
    assert 0.92 <= coverage(*size, spreads, missing) <= 0.998


def test_one_listener_gets_students_interval():
    scores = np.array([[2.0, 3, 3, 4, 2, 3]])
    expected = stats.ttest_1samp(scores[0], 0).confidence_interval()
    for found in (estimate(scores, 1, 5), estimate(scores.T, 1, 5)):
        assert (found.low, found.high) == pytest.approx(expected)


def test_ratings_that_agree_leave_doubt_which_more_of_them_lessen():
    few, more, many = (estimate(np.full(size, 3.0), 1, 5) for size in [(2, 2), (3, 4), (20, 12)])
    assert few.low < 2 < more.low < 2.8 < many.low < 3


def test_keys_among_the_ratings_are_passed_over(key, tmp_path):
    expected = mean_opinion_scores(key, [ratings(tmp_path / "r.json", {"x0": 1, "x1": 3})])
    (tmp_path / "other.json").write_text(Key("u", ["a", "b"], {"x": ["p", "q"]}).text())
    assert mean_opinion_scores(key, [tmp_path]) == expected
    assert mean_opinion_scores(key, tmp_path.glob("*.json")) == expected


def test_a_listener_counts_once_and_only_for_whole_clips(key, tmp_path):
    ratings(tmp_path / "1.json", {"x0": 1, "x1": 3, "y0": 2, "y1": 4})
    ratings(tmp_path / "2.json", {"x0": 5, "x1": 5})
    ratings(tmp_path / "3.json", {"x0": 3, "x1": 5, "y1": 1}, listener="b")
    results = mean_opinion_scores(key, [tmp_path])
    noisy, clean = results.opinions
    assert (noisy.mos.mean, clean.mos.mean, results.ratings, results.listeners) == (2, 4, 3, 2)
    assert (noisy.change, clean.change.mean) == (None, 2)
    assert len(results.notes) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows(key, tmp_path, encoding):
    path = ratings(tmp_path / "r.json", {"x0": 1, "x1": 3})
    expected = mean_opinion_scores(key, [path])
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert mean_opinion_scores(key, [path]) == expected


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"test": "u"}, "another test"),
        ({"version": 2}, "upgrade unhiss"),
        ({"format": "unhiss listening key"}, "name the key, then the ratings"),
        ({"scores": {"x0": 6}}, "rating of 6"),
        ({"scores": {"x0": True}}, "rating of True"),
        ({"scores": {"z": 1}}, "not in this test"),
        ({"scores": {"x0": 1}}, "fully rated"),
        ({"scores": [1]}, "damaged"),
    ],
)
def test_unusable_ratings_are_named(key, tmp_path, changes, cause):
    path = ratings(tmp_path / "r.json", {"x0": 1, "x1": 3})
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(FileError, match=cause):
        mean_opinion_scores(key, [path])


def test_damaged_files_give_a_result_or_one_line(key, tmp_path):
    path = ratings(tmp_path / "r.json", {"x0": 1, "x1": 3, "y0": 2, "y1": 4})
    random, refused = np.random.default_rng(0), 0
    for file in (key, path):
        whole = file.read_bytes()
        for _ in range(400):
            at = random.integers(len(whole))
            file.write_bytes(whole[:at] + random.bytes(1) + whole[at + random.integers(3) :])
            try:
                assert 1 <= mean_opinion_scores(key, [path]).opinions[0].mos.mean <= 5
            except FileError as error:
                refused += 1
                assert "\n" not in str(error)
        file.write_bytes(whole)
    assert 400 < refused < 800
