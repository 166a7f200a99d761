"""No command harms a recording, cleans one twice, or shows one to more people."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cli.recordings import noisy, save, start, tree, wait_for
from signals import RATE, white

from unhiss import enhance_file, write
from unhiss.batch import enhancing
from unhiss.batch.locks import locked
from unhiss.errors import FileError
from unhiss.paths import atomic
from unhiss.snr.classifier import shipped

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")

IN_PLACE = "enhance in -o in --overwrite -j 1"


@pytest.fixture
def run(unhiss):
    before = os.umask(0o022)
    yield lambda line: unhiss(*line.split())
    os.umask(before)


def mode(path):
    return Path(path).stat().st_mode & 0o777


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("snr b.wav --csv", "a.wav A.MP3 take take.csv"),
        ("score b.wav b.wav --measures snr --csv", "a.wav take"),
        ("enhance b.wav --csv", "a.wav take"),
        ("enhance b.wav --report", "a.wav take.html"),
        ("separate b.wav --report", "a.wav take.html"),
        ("snr b.wav --plot", "a.wav take.png"),
        ("train-snr b.wav -o", "a.wav take.npz"),
    ],
)
def test_a_side_output_never_replaces_a_recording(run, command, names):
    wav = save("b.wav").read_bytes()
    quiet_mu_law = bytes(
        np.random.default_rng(0).choice([*range(96, 128), *range(224, 256)], 800).tolist()
    )
    for name in names.split():
        for content in (wav, wav[:30], wav[44:], quiet_mu_law):
            Path(name).write_bytes(content)
            before, result = tree("."), run(f"{command} {name} --overwrite")
            assert result.status == 1 and result.err.count("\n") == 1 and name in result.err
            assert tree(".") == before


def test_a_side_output_takes_no_recording_s_name_but_replaces_its_own_kind(run):
    save("in/a.wav")
    assert "recording's name" in run("enhance in -o out --csv out/a.wav --overwrite").err
    Path("link.csv").symlink_to("in/a.wav")
    assert "may be a recording" in run("snr in --csv link.csv --overwrite").err
    for _ in range(2):
        assert run("snr in/a.wav --csv 話.txt --plot a.png --overwrite").status == 0
        shipped("vq").save("model.npz")
    with pytest.raises(FileError, match="recording"):
        shipped("vq").save("in/a.wav")


def test_links_among_files_cleaned_in_place(run):
    once = enhance_file(save("in/m.wav"), "once.wav").path.read_bytes()
    outside = Path(shutil.copy("in/m.wav", "outside.wav")).read_bytes()
    links = {
        "a": "m.wav",
        "z": "../in/m.wav",
        "b": "z.wav",
        "far": "../outside.wav",
        "y": "far.wav",
    }
    for name, original in links.items():
        Path(f"in/{name}.wav").symlink_to(original)
    os.link("in/m.wav", "in/hard.wav")
    assert run(IN_PLACE).err == "3 enhanced; ignored 4 links.\n"
    assert run(IN_PLACE).err == "3 skipped; ignored 4 links.\n"
    assert set(tree("in").values()) == {once}
    assert Path("in/a.wav").is_symlink() and Path("outside.wav").read_bytes() == outside


@pytest.mark.parametrize(
    "moves",
    [
        "x/a.wav:x/c.wav",
        "x/a.wav:y/a.wav x/b.wav:new/deep/b.wav",
        "x/a.wav:x/t.wav x/b.wav:x/a.wav x/t.wav:x/b.wav",
    ],
)
def test_a_renamed_file_is_not_cleaned_again(run, moves):
    save("in/x/a.wav"), save("in/x/b.wav"), save("in/y/c.wav")
    run(IN_PLACE)
    for move in moves.split():
        os.renames(*(f"in/{name}" for name in move.split(":")))
    before = tree("in")
    assert run(IN_PLACE).status == 0 and tree("in") == before


def test_a_renamed_file_stays_known_when_another_takes_its_name(run):
    save("in/a.wav")
    run(IN_PLACE)
    cleaned = Path("in/a.wav").rename("in/z.wav").read_bytes()
    save("in/a.wav", noisy(seed=5))
    assert run(IN_PLACE).err == "1 enhanced; ignored 1 earlier output.\n"
    assert run(IN_PLACE).err == "1 skipped; ignored 1 earlier output.\n"
    assert run("enhance in/z.wav -o in --overwrite").status == 0
    assert Path("in/z.wav").read_bytes() == cleaned


@pytest.mark.parametrize("first", [IN_PLACE, "enhance in/a.wav -o in/a.wav --overwrite"])
@pytest.mark.parametrize("again", [IN_PLACE, "enhance in/a.wav -o in --overwrite"])
def test_other_settings_do_not_clean_in_place_again(run, first, again):
    save("in/a.wav")
    run(first)
    before, result = tree("in"), run(f"{again} --method classic")
    assert result.status == 0 and "other settings" in result.err and tree("in") == before
    assert run("enhance in -o twice").status == 0 and list(tree("twice")) == ["a.wav"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    "command",
    ["enhance in -o out", "enhance in/a.wav -o out", "mix in/a.wav in/a.wav --snr 0 -o out/a.wav"],
)
@pytest.mark.parametrize("original", ["in/a.wav", "master.wav"])
def test_an_original_is_not_changed_through_a_link(run, link, command, original):
    save("in/a.wav"), save("master.wav"), Path("out").mkdir()
    link(Path(original).absolute(), "out/a.wav")
    before = Path(original).read_bytes()
    assert run(f"{command} --overwrite").status == 0
    assert Path(original).read_bytes() == before != Path("out/a.wav").read_bytes()


@pytest.mark.parametrize(
    "arguments", ["in -o alias", "in -o out", "in/x/a.wav -o out/x", "in other -o in"]
)
def test_an_output_does_not_reach_an_input_by_another_way(run, arguments):
    names = ["in/x/a.wav", "in/other/b.wav", "other/b.wav"]
    before = {name: save(name).read_bytes() for name in names}
    Path("out").mkdir(), Path("out/x").symlink_to("../in/x"), Path("alias").symlink_to("in")
    result = run(f"enhance {arguments} --overwrite -j 1")
    assert result.status == 1 and "choose another folder" in result.err
    assert before.items() <= tree(".").items()


@pytest.mark.parametrize(
    "command",
    [
        IN_PLACE,
        "enhance b.wav -o in/a.wav --overwrite",
        "mix b.wav b.wav --snr 0 -o in/a.wav --overwrite",
    ],
)
def test_a_read_only_file_is_not_replaced(run, command):
    save("b.wav"), save("in/a.wav").chmod(0o444)
    before, result = tree("."), run(command)
    assert result.status == 1 and "in/a.wav: is read-only" in result.err
    with pytest.raises(FileError, match="read-only"):
        write("in/a.wav", noisy(), RATE)
    assert tree(".") == before


@pytest.mark.parametrize(
    ("given", "expected"),
    [(0o600, 0o600), (0o400, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)],
)
def test_an_output_is_as_private_as_its_input(run, given, expected):
    save("a.wav").chmod(given), save("older.wav")
    assert mode(enhance_file("a.wav", "new.wav").path) == expected
    with Path("a.wav").open("rb") as file:
        assert mode(enhance_file(file, "older.wav", overwrite=True).path) == expected
    with atomic("other", made_from=["a.wav"]) as partial:
        assert mode(partial) == expected


def test_another_group_gains_no_access(run):
    save("a.wav").chmod(0o640)
    try:
        os.chown("a.wav", -1, os.getgid() + 1)
    except OSError:
        pytest.skip("needs a second group")
    assert mode(enhance_file("a.wav", "b.wav").path) == 0o600


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("enhance in/a.wav --report r.html", "in/a.clean.wav r.html"),
        ("enhance in -o out --report r.html -j 1", "out/a.wav r.html"),
        ("separate in/a.wav --denoise none --report r.html", "in/a.talker1.wav r.html"),
        ("mix open/a.wav in/a.wav --snr 0 -o m.wav", "m.wav"),
        ("listen open in", "listening.html"),
    ],
)
def test_whatever_holds_a_private_sound_is_private(run, command, outputs):
    stereo = np.c_[noisy(2), noisy(2, seed=1)]
    save("in/a.wav", stereo).chmod(0o600), save("open/a.wav", stereo)
    assert run(command).status == 0
    assert {mode(name) for name in outputs.split()} == {0o600}


def test_a_partial_file_stays_while_its_writer_lives(run):
    save("in/a.wav"), save("in/b.wav")
    run("enhance in -o out -j 1")
    with locked(Path("out/a.wav")), atomic("out/a.wav") as partial:
        assert run("enhance in -o out -j 1").err == "2 skipped.\n"
        assert partial.exists()


def test_a_run_that_waited_for_another_does_not_repeat_its_work(run, monkeypatch):
    once = enhance_file(save("in/a.wav"), "once.wav").path.read_bytes()

    def overtaken(output):
        monkeypatch.setattr(enhancing, "locked", locked)
        assert run(IN_PLACE).err == ""
        return locked(output)

    monkeypatch.setattr(enhancing, "locked", overtaken)
    assert run(IN_PLACE).err == "1 skipped.\n" and tree("in") == {"a.wav": once}


@pytest.mark.parametrize("output", ["out", "in --overwrite"])
def test_two_runs_share_the_work(run, output):
    for number in range(30):
        save(f"in/{number % 3}/{number}.wav")
    run("enhance in -o alone -j 1")
    folder = Path(output.split()[0])
    with locked(folder / "0/0.wav"):  # where both wait, so that they go on together
        both = [
            start("enhance", "in", "-j", "1", "-o", *output.split(), "--csv", f"{n}.csv")
            for n in "ab"
        ]
        wait_for(lambda: len(list(Path().glob("*.part"))) == 2)
    assert [process.wait(300) for process in both] == [0, 0]
    assert tree(folder) == tree("alone")
    assert sum(Path(f"{n}.csv").read_text().count('"enhanced"') for n in "ab") == 30


@pytest.mark.parametrize(("other", "status"), [("out", 0), ("elsewhere", 1)])
def test_a_log_that_appears_meanwhile_is_replaced_only_by_the_same_run(
    run, monkeypatch, other, status
):
    save("in/a.wav")

    def overtaken(output):
        monkeypatch.setattr(enhancing, "locked", locked)
        run(f"enhance in -o {other} --csv log.csv -j 1")
        return locked(output)

    monkeypatch.setattr(enhancing, "locked", overtaken)
    assert run("enhance in -o out --csv log.csv -j 1").status == status
    assert f"{other}/a.wav" in Path("log.csv").read_text()


def test_a_run_does_not_count_its_own_outputs_as_earlier_ones(run):
    for name in ("a", "b"):
        save(f"in/{name}.wav")
        summary = run("enhance in --csv log.csv -j 1").err
    assert summary == "1 enhanced, 1 skipped; ignored 1 earlier output.\n"


def test_a_recording_named_like_a_result_is_cleaned_and_kept(run):
    save("in/x.wav")
    own = save("in/x.clean.wav", white(RATE, seed=3)).read_bytes()
    assert run("enhance in -o out -j 1").err == "2 enhanced.\n"
    assert run("enhance in --overwrite -j 1").err == "2 enhanced.\n"
    assert run("enhance in -j 1").err == "2 skipped; ignored 2 earlier outputs.\n"
    files = tree("in")
    assert files["x.clean.wav"] == own and files["x.wav.clean.wav"] == tree("out")["x.wav"]


def test_a_clean_reference_beside_its_noisy_copy_is_never_replaced(run):
    reference = Path(shutil.copy(save("in/x.wav"), "in/x.clean.wav"))
    before = reference.read_bytes()
    assert run("enhance in --overwrite -j 1").status == 0
    assert reference.read_bytes() == before
    assert set(tree("in")) == {"x.wav", "x.clean.wav", "x.wav.clean.wav"}
    assert "1 skipped" in run("enhance in -j 1").err


@pytest.mark.parametrize("name", ["x.wav", "x.mp3", "x.opus"])
def test_a_result_with_no_receipt_is_named_as_skipped(run, name):
    run(f"enhance {save(f'in/{name}')}")
    assert f"x.clean{Path(name).suffix}: skipped" in run("enhance in -o out -j 1").err
    assert list(tree("out")) == [name]


def test_a_name_with_no_extension_is_a_folder_unless_the_input_has_none(run):
    assert run(f"enhance {save('a.wav')} -o cleaned").out == "cleaned/a.wav\n"
    Path("a.wav").rename("take")
    assert run("enhance take -o result").out == "result\n"


def test_a_list_is_not_awaited_from_a_terminal(run):
    keyboard, terminal = os.openpty()
    with start("snr", "--list", "-", stdin=terminal, stdout=subprocess.PIPE) as process:
        errors = process.communicate(timeout=120)[1].decode()
    os.close(keyboard), os.close(terminal)
    assert process.returncode == 1 and "is a terminal" in errors and errors.count("\n") == 1
