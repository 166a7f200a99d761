import errno
import os
import runpy
import shutil
import sys
from pathlib import Path

import numba
import pytest

from unhiss.dsp import kernel_cache
from unhiss.dsp.kernel import _digest, kernel
from unhiss.sources import sources_digest


def double(x):
    return 2.0 * x


def compiles(function=double):
    """Whether a new process would have to."""
    compiled = kernel(function)
    assert compiled(3.0) == 6
    return bool(compiled.stats.cache_misses)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *_, **__: tmp_path / "user")
    kernel_cache._warn_once.cache_clear()
    return tmp_path / "cache/unhiss"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(512) + data[1512:],  # which would still unpickle
    ],
)
def test_a_damaged_entry_is_made_again(cache, damage):
    assert compiles()
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_is_told_once_and_leaves_nothing(cache, monkeypatch, caplog):
    def fill(self, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill)
        assert [compiles(), compiles()] == [True, True]
    (message,) = caplog.messages
    assert "no space left" in message
    assert "NUMBA_CACHE_DIR" in message
    assert not list(cache.iterdir())
    assert [compiles(), compiles()] == [True, False]


def test_a_cache_is_read_where_nothing_can_be_written(tmp_path, cache, monkeypatch, caplog):
    assert compiles()
    shutil.copytree(cache, tmp_path / "image/unhiss", copy_function=shutil.copyfile)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "image"))
    monkeypatch.setattr(os, "open", None)
    monkeypatch.setattr(os, "mkdir", None)
    assert not compiles()


def test_the_users_folder_takes_what_the_first_cannot(tmp_path, caplog):
    (tmp_path / "cache").touch()
    assert [compiles(), compiles(), caplog.messages] == [True, False, []]


def test_a_frozen_program_writes_nothing_beside_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert compiles()
    assert len(list((tmp_path / "user").iterdir())) == 1


def test_an_edit_beside_a_kernel_makes_it_stale(tmp_path):
    (tmp_path / "own.py").write_text("def double(x):\n    return 2.0 * x\n")
    names = runpy.run_path(str(tmp_path / "own.py"), run_name=__name__)
    assert [compiles(names["double"]), compiles(names["double"])] == [True, False]
    (tmp_path / "callee.py").touch()
    _digest.cache_clear()
    assert compiles(names["double"])


def test_a_link_to_nowhere_is_no_source(tmp_path):
    (tmp_path / "a.py").touch()
    before = sources_digest(tmp_path.glob("*.py"))
    (tmp_path / "b.py").symlink_to("gone.py")
    assert sources_digest(tmp_path.glob("*.py")) == before
