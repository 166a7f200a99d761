import dataclasses
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from audio.media import sphere_bytes
from cli.recordings import noisy, rows_of, save, start, tree
from signals import level_db, white

from unhiss import enhance_file, read, stages
from unhiss.batch import enhancing, fingerprint, receipts
from unhiss.batch.inputs import Inputs
from unhiss.cli import console
from unhiss.enhancement.options import Options


@pytest.fixture
def enhance(unhiss):
    return lambda *arguments: unhiss("enhance", *arguments, "--jobs", "1")


@pytest.fixture
def corpus(unhiss):
    names = ["a.wav", "a.mp3", "deep/er/B.FLAC", "deep/é 100%: 話.wav"]
    for name in names:
        save(f"in/{name}")
    return set(names)


def summary(result):
    return result.err.splitlines()[-1]


def identities(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).rglob("*")}


def test_the_tree_is_mirrored_and_other_files_are_counted(enhance, corpus):
    for name in ("notes.txt", "deep/cover.jpg", "._a.wav", "wav"):
        Path("in", name).write_text("not sound")
    os.mkfifo("in/fifo.wav")
    save("in/.trash/old.wav")
    result = enhance("in", "-o", "new/out")
    assert (result.status, result.err) == (0, "4 enhanced; ignored 5 other files.\n")
    assert set(outputs := tree("new/out")) == corpus
    for name in corpus:
        alone = enhance_file(f"in/{name}", f"alone{Path(name).suffix}", overwrite=True).path
        assert outputs[name] == alone.read_bytes()


def test_two_processes_write_the_same(unhiss, enhance, corpus):
    assert unhiss("enhance", "in", "-o", "two", "--jobs", "2") == enhance("in", "-o", "one")
    assert tree("two") == tree("one")
    assert summary(enhance("in", "-o", "two")) == "4 skipped."


@pytest.mark.parametrize("where", ["", "-o out", "-o in/out", "-o in --overwrite"])
def test_a_second_run_skips_what_is_done(enhance, corpus, where):
    Path("in/old.sph").write_bytes(sphere_bytes(noisy().tobytes()))
    assert summary(enhance("in", *where.split())) == "5 enhanced."
    before = identities(".")
    again = enhance("in", *where.split())
    assert again.status == 0 and summary(again).startswith("5 skipped")
    assert identities(".") == before
    save("in/new.wav")
    assert summary(enhance("in", *where.split())).startswith("1 enhanced, 5 skipped")


def test_earlier_outputs_are_no_inputs_unless_asked_for(enhance, corpus):
    enhance("in/a.wav")
    enhance("in", "-o", "in/first")
    save("in/lone.clean.wav")
    assert summary(enhance("in", "-o", "second")) == "5 enhanced; ignored 5 earlier outputs."
    assert set(tree("second")) == corpus | {"lone.clean.wav"}
    assert summary(enhance("in/first", "-o", "twice")) == "4 enhanced."
    assert summary(enhance("in/a.wav", "in/a.clean.wav", "-o", "glob")).startswith("1 enhanced;")


def replace_input(_):
    """Another sound of the same size and date."""
    status = Path("in/a.wav").stat()
    Path("in/a.wav").write_bytes(save("other.wav").read_bytes())
    os.utime("in/a.wav", ns=(status.st_atime_ns, status.st_mtime_ns))


def upgrade(monkeypatch):
    monkeypatch.setattr(enhancing, "package_digest", lambda: "newer")


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, "--method mmse", "other settings"),
        (None, "--max-reduction 6", "other settings"),
        (None, "--set floor.level_db=-11", "other settings"),
        (None, "--noise 0-0.5", "other settings"),
        (lambda _: save("noise.wav", white(8000, seed=1)), "", "other settings"),
        (upgrade, "", "another version"),
        (replace_input, "", "older or another input"),
        (lambda _: save("out/a.wav"), "", "not known to be done"),
        (lambda _: shutil.rmtree("out/.unhiss"), "", "not known to be done"),
    ],
)
def test_a_stale_output_is_neither_done_nor_replaced(enhance, monkeypatch, change, options, cause):
    save("in/a.wav"), save("noise.wav", white(8000))
    command = ["in", "-o", "out", "--noise", "noise.wav"]
    enhance(*command)
    if change:
        change(monkeypatch)
    command += options.split()
    before, refused = tree("out"), enhance(*command)
    assert refused.status == 1 and cause in refused.err and "--overwrite" in refused.err
    assert tree("out") == before
    assert enhance(*command, "--overwrite").status == 0
    assert summary(enhance(*command)) == "1 skipped."


@dataclasses.dataclass(frozen=True)
class Learned(stages.Floor):
    model: str

    def start(self, frame):
        return []


def test_weights_count_by_their_content(tmp_path, monkeypatch):
    weights = tmp_path / "weights.npz"
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path)
    own, shipped = set(), set()
    for content in (b"old", b"new", b"old"):
        weights.write_bytes(content)
        own.add(fingerprint.Fingerprints().of(Learned(str(weights))))
        shipped.add(fingerprint.package_digest.__wrapped__())
    fingerprint.package_digest.cache_clear()
    assert len(own) == len(shipped) == 2


def test_a_worker_with_another_version_does_nothing(unhiss):
    enhancement = enhancing.Enhancement(Options())
    enhancement._package = "another"
    with pytest.raises(enhancing.FileError, match="another version"):
        enhancement(save("a.wav"), Path("b.wav"))
    assert not Path("b.wav").exists()


def test_a_copied_corpus_is_still_done_and_an_untouched_one_is_not_read(
    enhance, corpus, monkeypatch
):
    enhance("in", "-o", "out")
    for folder in ("in", "out"):
        shutil.copytree(folder, f"copy/{folder}", copy_function=shutil.copy)
    assert summary(enhance("copy/in", "-o", "copy/out")) == "4 skipped."
    monkeypatch.setattr(receipts, "file_digest", None)
    assert summary(enhance("in", "-o", "out")) == "4 skipped."


def test_a_damaged_receipt_never_vouches_for_other_content(enhance):
    save("in/a.wav")
    enhance("in", "-o", "out")
    (place,), output = Path("out/.unhiss").iterdir(), Path("out/a.wav")
    whole, receipt, rng = place.read_bytes(), receipts.receipt_for(output), random.Random(0)
    assert dataclasses.astuple(receipt.output)[0] == output.stat().st_size
    save(output)
    scraps = [b"", b"null", b"[]", b"[" * 5000, b'"x"', b"1e999", b"\xff", b"{}"]
    for _ in range(300):
        at = rng.randrange(len(whole))
        place.write_bytes(whole[:at] + rng.choice(scraps) + whole[at + rng.choice([1, 9, 999]) :])
        assert receipts.receipt_for(output) is None


def test_no_two_inputs_share_an_output(enhance):
    save("in/a.wav"), save("in/a.sph.wav")
    for name in ("a.sph", "b.sph", "c.sph", "c.nist"):
        Path("in", name).write_bytes(sphere_bytes(noisy().tobytes()))
    result = enhance("in", "-o", "out")
    assert "In 3 of 6 files: .sph cannot be written, so the result is .wav." in result.err
    expected = {"a.wav", "a.sph.wav", "a.sph.wav.wav", "b.wav", "c.sph.wav", "c.nist.wav"}
    assert set(tree("out")) == expected
    assert summary(enhance("in")) == "6 enhanced."
    assert summary(enhance("in")) == "6 skipped; ignored 6 earlier outputs."


def test_an_output_never_lands_on_another_input(enhance):
    save("top/in/a.wav"), save("top/in/in/a.wav")
    before = tree("top/in")
    result = enhance("top/in", "-o", "top", "--overwrite")
    assert result.status == 1 and "is among the inputs" in result.err
    assert tree("top/in") == before


def test_broken_files_are_named_and_the_rest_is_done(enhance, corpus):
    Path("in/=cut.wav").write_bytes(Path("in/a.wav").read_bytes()[:9000])
    Path("in/<script>.mp3").touch()
    Path("in/link.wav").symlink_to("nowhere.wav")
    os.chdir("in")
    result = enhance(".", "-o", "../out", "--csv", "../log.csv")
    assert result.status == 1
    assert summary(result) == "4 enhanced, 3 failed (<script>.mp3, =cut.wav, link.wav)."
    assert set(tree("../out")) == corpus
    rows = {row["path"]: row for row in rows_of("../log.csv")}
    assert rows["'=cut.wav"]["outcome"] == "failed" and "cut short" in rows["'=cut.wav"]["error"]
    assert (rows["a.mp3"]["outcome"], rows["a.mp3"]["output"]) == ("enhanced", "../out/a.mp3")


def test_the_csv_has_the_snr_before_and_after(enhance, monkeypatch):
    save("in/a.wav", noisy(4)), save("in/short.wav", noisy(0.2))
    assert enhance("in", "-o", "out", "--csv", "first.csv").status == 0
    long, short = rows_of("first.csv")
    before, after = float(long["snr_before_db"]), float(long["snr_after_db"])
    assert before == pytest.approx(10.5, abs=2.5) and after > before + 5
    assert (short["outcome"], short["snr_before_db"], short["snr_after_db"]) == ("enhanced", "", "")
    skipped = [row | {"outcome": "skipped"} for row in (long, short)]

    enhance("in", "-o", "late")
    enhance("in", "-o", "late", "--csv", "late.csv")
    assert rows_of("late.csv")[0] == skipped[0] | {"output": "late/a.wav"}
    monkeypatch.setattr(enhancing, "Cleaning", None)  # the receipts have them
    enhance("in", "-o", "out", "--csv", "again.csv")
    assert rows_of("again.csv") == skipped


def test_a_second_run_replaces_its_own_csv_and_no_other(enhance):
    save("in/a.wav")
    enhance("in", "-o", "out", "--csv", "log.csv")
    save("in/b.wav")
    assert enhance("in", "-o", "out", "--csv", "log.csv").status == 0
    assert "already exists" in enhance("in", "-o", "elsewhere", "--csv", "log.csv").err
    assert [row["outcome"] for row in rows_of("log.csv")] == ["skipped", "enhanced"]


def test_a_list_from_a_pipe(enhance):
    save("a.wav"), save("b.wav")
    process = start("enhance", "--list", "-", "-o", "out", "-j", "1", stdin=subprocess.PIPE)
    process.communicate(b"a.wav\nb.wav\n")
    assert (process.returncode, list(tree("out"))) == (0, ["a.wav", "b.wav"])


def test_a_bug_or_a_locked_folder_fails_alone(enhance, corpus, monkeypatch):
    def fails_on(name, function, error):
        def call(path, *rest, **options):
            if Path(path).name == name:
                raise error
            return function(path, *rest, **options)

        return call

    locked = PermissionError(13, "Permission denied")
    monkeypatch.setattr(os, "scandir", fails_on("er", os.scandir, locked))
    monkeypatch.setattr(enhancing, "Cleaning", fails_on("a.mp3", enhancing.Cleaning, KeyError))
    result = enhance("in", "-o", "out")
    assert summary(result) == "2 enhanced, 2 failed (in/a.mp3, in/deep/er)."


def test_links_to_folders_are_followed_once(unhiss):
    save("in/z/a.wav"), save("elsewhere/b.wav"), save("above.wav")
    for name, real in {"alias": "z", "loop": ".", "up": "..", "more": "../elsewhere"}.items():
        Path("in", name).symlink_to(real)
    assert [str(job.path) for job in Inputs(["in"])] == ["in/more/b.wav", "in/z/a.wav"]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ("x/a.wav x/b.wav x/../x/a.wav", "a.wav b.wav"),
        ("x/a.wav y/a.wav", "x/a.wav y/a.wav"),
        ("x y y/a.wav", "x/a.wav x/b.wav y/a.wav"),
    ],
)
@pytest.mark.parametrize("form", [None, "{}\n", '\ufeff"{}" \r\n\r\n'])
def test_several_inputs_or_a_list(enhance, inputs, outputs, form):
    save("x/a.wav"), save("x/b.wav"), save("y/a.wav")
    arguments = inputs.split()
    if form:
        lines = "".join(form.lstrip("\ufeff").format(name) for name in arguments)
        Path("list.txt").write_text("\ufeff" * ("\ufeff" in form) + lines, "utf-8", newline="")
        arguments = ["--list", "list.txt"]
    assert summary(enhance(*arguments, "-o", "out")) == f"{len(outputs.split())} enhanced."
    assert list(tree("out")) == outputs.split()


def test_a_terminal_gets_one_bar(enhance, corpus, monkeypatch):
    from rich.console import Console

    monkeypatch.setattr(console, "_messages", Console(stderr=True, force_terminal=True))
    monkeypatch.setenv("TERM", "xterm")
    shown = enhance("in", "-o", "out").err
    assert "Enhancing" in shown and "100%" in shown and "0:00:00" in shown


def test_the_settings_reach_every_file(enhance):
    hiss = white(16_000)
    save("in/a.wav", hiss)
    enhance("in", "-o", "out", "--max-reduction", "6")
    assert level_db(hiss) - level_db(read("out/a.wav")[0]) == pytest.approx(6, abs=0.3)
    enhance("in/a.wav", "-o", "one.wav", "--csv", "one.csv", "--max-reduction", "6")
    np.testing.assert_array_equal(read("one.wav")[0], read("out/a.wav")[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o out.wav", "give a folder"),
        ("in -o utf16.txt", "give a folder"),
        ("in -o -", "a pipe"),
        ("in --max-reduction -3", "0 dB or more"),
        ("in --noise utf16.txt", "not audio"),
        ("in --csv utf16.txt", "already exists"),
        ("--list utf16.txt", "save it as UTF-8"),
        ("--list gone.txt", "cannot be read"),
        ("", "name a file"),
    ],
)
def test_a_mistake_is_told_once_before_any_work(enhance, arguments, cause):
    save("in/a.wav"), save("in/b.wav")
    Path("utf16.txt").write_text("in/a.wav", "utf-16")
    before, result = tree("."), enhance(*arguments.split())
    assert result.status and cause in result.err and result.err.count("\n") == 1
    assert tree(".") == before
