"""The machinery, on a study that has nothing to do with audio."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest

from unhiss import UnhissError
from unhiss.batch.workers import Workers
from unhiss.studies import Check, Claim, Job, Report, Section, Study, Table, estimate, run_study
from unhiss.studies.study import generator

ran = []


@dataclass(frozen=True)
class Throw(Job):
    seed: int
    number: int
    bias: Path

    def run(self):
        ran.append(self.number)
        if self.number == 2 and self.bias.read_text() == "13":
            raise UnhissError("fell off the table")
        eyes = generator(self.seed, self.number).integers(1, 7) + int(self.bias.read_text())
        return [{"throw": f"={self.number}", "eyes": eyes}]

    def __str__(self):
        return f"throw {self.number}"


@dataclass(frozen=True, kw_only=True)
class Dice(Study):
    throws: int = 8

    def jobs(self, data):
        return [Throw(self.seed, number, data / "bias") for number in range(self.throws)]

    def report(self, rows, data):
        eyes = estimate(rows["eyes"])
        return Report(
            [Section("Eyes", ["<b>", Table("Mean", ["Die", "Eyes"], [["<script>", eyes]])])],
            [Claim("A die shows something.", [Check("Mean", eyes)])],
            files={"extra/sum.txt": lambda path: path.write_text(str(rows["eyes"].sum()))},
        )


@dataclass(frozen=True, kw_only=True)
class Careless(Dice):
    def report(self, rows, data):
        return Report([], files={"bias": lambda path: path.write_text("lost")})


def test_a_study_replaces_none_of_its_data_and_keeps_it_private(run, tmp_path):
    with pytest.raises(UnhissError, match="among the study's recordings"):
        run(Careless(), output=".", overwrite=True)
    (tmp_path / "bias").chmod(0o600)
    run()
    assert (tmp_path / "bias").read_text() == "0"
    for name in ("index.html", "extra/sum.txt"):
        assert (tmp_path / "out" / name).stat().st_mode & 0o777 == 0o600


@pytest.fixture
def run(tmp_path):
    (tmp_path / "bias").write_text("0")

    def run(study=None, output="out", **options):
        """The jobs that had to be run."""
        ran.clear()
        run_study(study or Dice(), tmp_path, tmp_path / output, workers=Workers(1), **options)
        return list(ran)

    return run


def test_outputs_hold_the_rows_and_text_stays_text(run, tmp_path):
    run()
    rows, page = (
        pd.read_csv(tmp_path / "out/results.csv"),
        (tmp_path / "out/index.html").read_text(),
    )
    assert list(rows["throw"]) == [f"'={number}" for number in range(8)]
    assert (tmp_path / "out/extra/sum.txt").read_text() == str(rows["eyes"].sum())
    assert list(pd.read_csv(tmp_path / "out/verdicts.csv")["verdict"]) == ["holds"]
    assert f"{rows['eyes'].mean():.2f}" in page
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|(src|href)=\"(?!data:|#)", page)


def test_an_interrupted_run_resumes_to_the_same_bytes(run, tmp_path):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    assert not (tmp_path / "out/results.csv").exists()
    assert run() == [3, 4, 5, 6, 7]
    assert run() == []
    run(output="whole")
    for name in ("results.csv", "index.html"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_damaged_journal_never_changes_a_result(run, tmp_path):
    run()
    journal, results = tmp_path / "out/journal.txt", tmp_path / "out/results.csv"
    whole, expected, random = journal.read_bytes(), results.read_bytes(), generator(0)
    for _ in range(20):
        damaged = bytearray(whole[: random.integers(1, len(whole))])
        damaged[random.integers(len(damaged))] = random.integers(256)
        journal.write_bytes(damaged)
        run(overwrite=True)
        assert results.read_bytes() == expected
        assert run() == []


def test_other_settings_need_overwrite_and_reuse_what_they_can(run):
    run()
    with pytest.raises(UnhissError, match=r"results\.csv.*--overwrite"):
        run(Dice(throws=10))
    assert ran == []
    assert run(Dice(throws=10), overwrite=True) == [8, 9]
    assert len(run(replace(Dice(), seed=1), overwrite=True)) == 8


def test_changed_data_is_computed_again(run, tmp_path):
    run()
    (tmp_path / "bias").write_text("1")
    assert len(run(overwrite=True)) == 8


def test_changed_code_is_computed_again_unless_only_redrawn(run, monkeypatch):
    run()
    monkeypatch.setattr("unhiss.studies.running.package_digest", lambda: "newer")
    assert run(redraw=True) == []
    with pytest.raises(UnhissError, match="lacks 1 of the results"):
        run(Dice(throws=9), redraw=True)
    assert len(run(overwrite=True)) == 8


def test_a_file_that_is_not_ours_is_kept(run, tmp_path):
    (tmp_path / "out/extra").mkdir(parents=True)
    (tmp_path / "out/extra/sum.txt").write_text("mine")
    for _ in range(2):
        with pytest.raises(UnhissError, match=r"sum\.txt.*--overwrite"):
            run()
    assert (tmp_path / "out/extra/sum.txt").read_text() == "mine"


def test_a_failed_job_is_named_and_the_rest_are_kept(run, tmp_path):
    (tmp_path / "bias").write_text("13")
    for expected in (list(range(8)), [2]):
        with pytest.raises(UnhissError, match="throw 2: fell off the table"):
            run()
        assert ran == expected
    assert not (tmp_path / "out/index.html").exists()
