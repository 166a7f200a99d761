"""The laboratory's checks pass its worked solution, and catch the usual mistakes."""

import runpy
import sys
from pathlib import Path

import pytest
import signals

import unhiss

LAB = Path(__file__).parents[2] / "docs/lab"
SOLUTION = Path(__file__).with_name("lab_solution.py")
check = runpy.run_path(str(LAB / "check.py"))["main"]


def test_the_solution_passes_and_the_starter_is_not_written(capsys):
    assert check([str(SOLUTION)]) == 0
    assert capsys.readouterr().out.count("passed") == 7
    assert check([str(LAB / "starter.py")]) == 1
    assert capsys.readouterr().out.count("not written yet") == 7


@pytest.mark.parametrize(
    "step, right, wrong",
    [
        (1, "snr_db / 10", "snr_db / 20"),
        (1, "rng.standard_normal(", "rng.random("),
        (2, "FRAME + 1", "FRAME"),
        (2, "np.hamming", "np.hanning"),
        (3, "return a\n", "return -a\n"),
        (3, "order if error > 0 else 0", "order"),
        (4, "k / n *", "(n - k) / n *"),
        (5, ".min(axis=1).mean()", ".min(axis=1).sum()"),
        (5, "codebook[empty] =", "_ ="),
        (6, ", weights=leads", ""),
        (7, "return abs(", "return ("),
        (7, "snr, rng)) for clip in clips]), size", "0, rng)) for clip in clips]), size"),
    ],
)
def test_a_mistake_is_caught(step, right, wrong, tmp_path, capsys):
    source = SOLUTION.read_text()
    assert right in source
    (tmp_path / "mine.py").write_text(source.replace(right, wrong))
    assert check([str(tmp_path / "mine.py"), str(step)]) == 1
    assert "WRONG" in capsys.readouterr().out


def test_the_experiment(tmp_path, monkeypatch, capsys):
    unhiss.write(tmp_path / "talker.flac", signals.speech(7.1), signals.RATE)
    arguments = [str(SOLUTION), str(tmp_path), "--size", "8", "--step", "4"]
    monkeypatch.setattr(sys, "argv", ["experiment.py", *arguments])
    assert runpy.run_path(str(LAB / "experiment.py"))["oaae"] < 5
    assert "Clean speech reads" in capsys.readouterr().out
