import threading
import time
from contextlib import nullcontext

import pytest
from audio.media import Gain, copy, cover, make, pictures, sweep

from unhiss.audio import rewrite
from unhiss.audio.relay import relay
from unhiss.errors import FileError

AUDIO = sweep(5, 48_000)


@pytest.fixture(autouse=True)
def always_overlap(monkeypatch):
    monkeypatch.setattr("unhiss.audio.rewriting.usable_cores", lambda: 2)
    monkeypatch.setattr("unhiss.audio.rewriting._SECONDS_WORTH_THREADS", 0)
    monkeypatch.setattr("unhiss.audio.relay._MOST_BYTES", 400_000)
    before = threading.active_count()
    yield
    assert threading.active_count() <= before


@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.mp3", "mp3", {"extras": cover}),
        ("a.mp4", "aac", {"extras": pictures}),
        ("a.mkv", "flac", {"extras": pictures, "start": 0.2, "gap": 0.3}),
    ],
)
def test_threads_change_no_byte(tmp_path, name, codec, how):
    source, threads = make(tmp_path / name, codec, AUDIO, 48_000, **how), set()

    class Watched(Gain):
        def process(self, block):
            threads.add(threading.current_thread())
            return super().process(block)

    at_once = rewrite(source, tmp_path / f"at_once_{name}", Watched, threads=True).path
    assert at_once.read_bytes() == copy(source, tmp_path / f"in_turn_{name}").path.read_bytes()
    assert len(threads) == 1 and threading.current_thread() not in threads


def test_the_three_steps_run_at_once():
    together = threading.Barrier(3, timeout=30)
    with relay(nullcontext) as hand_over:
        hand_over(list, lambda _: together.wait(), 0)
        hand_over(together.wait, id, 0)
        together.wait()


def test_a_slow_writer_holds_the_reader_back():
    written = []
    with relay(nullcontext) as hand_over:
        for number in range(30):
            hand_over(lambda n=number: n, lambda n: time.sleep(0.002) or written.append(n), 100_000)
            assert number - len(written) < 4
    assert written == list(range(30))


def test_an_error_in_any_step_leaves_nothing(tmp_path):
    source = make(tmp_path / "a.flac", "flac", AUDIO, 48_000)

    class Faulty(Gain):
        def flush(self):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        rewrite(source, tmp_path / "b.flac", Faulty, threads=True)
    source.write_bytes(source.read_bytes()[:-20_000])
    with pytest.raises(FileError, match=r"a\.flac"):
        copy(source, tmp_path / "b.flac", threads=True)
    assert list(tmp_path.iterdir()) == [source]
