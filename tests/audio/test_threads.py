"""What is written depends neither on threads nor on how a filter cuts its result."""

import threading
import tracemalloc
from functools import partial

import av
import numpy as np
import pytest
from audio.media import Gain, copy, cover, make, pictures, sweep

from unhiss.audio import rewrite
from unhiss.audio.streams import filtered_on_threads
from unhiss.errors import FileError

AUDIO = sweep(3, 44_100)


@pytest.fixture(autouse=True)
def always_overlap(monkeypatch):
    monkeypatch.setattr("unhiss.audio.rewriting.usable_cores", lambda: 2)
    monkeypatch.setattr("unhiss.audio.rewriting._SECONDS_WORTH_THREADS", 0)
    before = threading.active_count()
    yield
    assert threading.active_count() <= before


class Hoard(Gain):
    """Returns nothing until the end."""

    def __init__(self, rate, channels, gain=1.0):
        super().__init__(rate, channels, gain)
        self.lag = 2**40


@pytest.mark.parametrize(
    ("name", "codec", "how", "out"),
    [
        ("a.wav", "pcm_s16le", {}, "wav"),
        ("a.wav", "pcm_s16le", {}, "opus"),
        ("a.mp3", "mp3", {"extras": cover}, "mp3"),
        ("a.mp4", "aac", {"extras": pictures}, "mp4"),
        ("a.mov", "pcm_s16le", {"extras": pictures}, "mov"),
        ("a.mkv", "flac", {"extras": pictures, "start": 0.2, "gap": 0.3}, "mkv"),
    ],
)
def test_threads_and_block_sizes_change_no_byte(tmp_path, name, codec, how, out):
    source, threads = make(tmp_path / name, codec, AUDIO, 44_100, **how), set()

    class Watched(Gain):
        def process(self, block):
            threads.add(threading.current_thread())
            return super().process(block)

    results = {
        rewrite(
            source, tmp_path / f"{n}.{out}", partial(kind, gain=3), threads=at_once
        ).path.read_bytes()
        for n, (kind, at_once) in enumerate([(Gain, False), (Watched, True), (Hoard, False)])
    }
    assert len(results) == 1
    assert len(threads) == 1 and threading.current_thread() not in threads


def test_video_stays_interleaved_however_much_is_held_back(tmp_path):
    video = partial(pictures, count=300)
    source = make(tmp_path / "a.mkv", "flac", sweep(30, 8000), 8000, extras=video)
    with av.open(str(rewrite(source, tmp_path / "b.mkv", Hoard).path)) as written:
        times = [float(p.pts * p.time_base) for p in written.demux() if p.size]
    assert np.diff(times).min() > -1


def test_a_slow_writer_holds_the_reader_back():
    taken = []
    blocks = (taken.append(n) or AUDIO[:30_000] for n in range(100))
    with filtered_on_threads(blocks, Gain(2, 1)) as results:
        for number, _ in enumerate(results):
            assert len(taken) - number < 15
    assert number == 100


def test_a_long_gap_takes_bounded_memory(tmp_path):
    source = make(tmp_path / "a.mka", "flac", sweep(), 16_000, gap=600)
    tracemalloc.start()
    copy(source, tmp_path / "b.flac", threads=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_an_error_in_any_step_leaves_nothing(tmp_path):
    source = make(tmp_path / "a.flac", "flac", AUDIO, 44_100)

    class Faulty(Gain):
        def flush(self):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        rewrite(source, tmp_path / "b.flac", Faulty, threads=True)
    source.write_bytes(source.read_bytes()[:-20_000])
    with pytest.raises(FileError, match=r"a\.flac"):
        copy(source, tmp_path / "b.flac", threads=True)
    assert list(tmp_path.iterdir()) == [source]
