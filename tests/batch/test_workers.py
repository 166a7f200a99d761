import csv
import itertools
import multiprocessing
from contextlib import closing

import pytest
from batch.jobs import square

from unhiss.batch.tables import csv_writer
from unhiss.batch.workers import Workers
from unhiss.errors import FileError, SettingError


@pytest.mark.parametrize("jobs", [1, 2])
def test_outcomes_come_in_order_from_endless_jobs(jobs):
    numbers, heard = itertools.count(1), []
    outcomes = Workers(jobs).map(square, numbers, lambda job, outcome: heard.append(job))
    with closing(outcomes):
        first = dict(itertools.islice(outcomes, 20))
    assert list(first) == list(range(1, 21))
    assert isinstance(first.pop(3), FileError)
    assert all(result == job**2 for job, result in first.items())
    assert set(first) <= set(heard)
    assert next(numbers) <= len(heard) + 8
    assert not multiprocessing.active_children()


def test_a_job_that_kills_its_worker_fails_alone():
    outcomes = dict(Workers(2).map(square, [0, 1, -1, 2, 4]))
    assert "worker died" in str(outcomes.pop(-1))
    assert outcomes == {0: 0, 1: 1, 2: 4, 4: 16}


def test_one_job_runs_in_this_process():
    assert list(Workers(8).map(lambda job: job + 1, [1])) == [(1, 2)]  # a lambda does not pickle


def test_no_workers_is_refused():
    with pytest.raises(SettingError, match="1 or more"):
        Workers(0)


def test_text_stays_text_in_a_csv(tmp_path):
    names = ["=1+1", " @SUM(A1)", "-2", "\t+x", 'a,"b"\nc', "é話", "bad\udcff"]
    with csv_writer(tmp_path / "t.csv", ["name", "db", "note"]) as write:
        for name in names:
            write({"name": name, "db": -1.5})
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    expected = ["'=1+1", "' @SUM(A1)", "'-2", "'\t+x", 'a,"b"\nc', "é話", "bad\\udcff"]
    assert [row["name"] for row in rows] == expected
    assert {(row["db"], row["note"]) for row in rows} == {("-1.5", "")}
