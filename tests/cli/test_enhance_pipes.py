import io
import os
import select
import sys
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace

import numpy as np
import pytest
from audio.media import wav_bytes
from cli.recordings import noisy, save, start
from signals import RATE

from unhiss import Enhancer, enhance, read

NOISY = noisy(2)
STREAMED = 2**32 - 1


class Unseekable(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture
def pipe(unhiss, monkeypatch):
    """Runs `unhiss enhance` between two pipes. `out` is bytes."""

    def run(data, *arguments, is_terminal=False):
        with monkeypatch.context() as patch:
            for name, buffer in {"stdin": Unseekable(data), "stdout": io.BytesIO()}.items():
                ends = {"buffer": buffer, "flush": buffer.flush, "isatty": lambda: is_terminal}
                patch.setattr(sys, name, SimpleNamespace(write=len, **ends))
            result = unhiss("enhance", *arguments)
        result.out = buffer.getvalue()
        return result

    return run


def live(audio, channels=1):
    enhancer = Enhancer(RATE, channels)
    return np.concatenate([enhancer.process(audio), enhancer.flush()])[enhancer.latency :]


def assert_samples(data, expected):
    np.testing.assert_allclose(np.frombuffer(data, "<i2"), expected.ravel(), atol=1)


@pytest.mark.parametrize("length", [0, 1, 100, len(NOISY) - 7])
def test_wav_keeps_its_length_with_no_delay(pipe, length):
    result = pipe(wav_bytes(NOISY[:length].tobytes(), size=STREAMED), "-")
    assert (result.status, result.err, result.out[:4]) == (0, "", b"RIFF")
    assert_samples(result.out[44:], live(NOISY[:length]))


def test_raw_stereo(pipe):
    stereo = np.stack([NOISY, NOISY // 2], axis=1)
    result = pipe(stereo.tobytes(), "-", "-o", "-", "--rate", "16000", "--channels", "2")
    assert_samples(result.out, live(stereo, 2))


def test_a_raw_file_can_give_a_range_of_itself_as_the_noise(unhiss):
    Path("a.raw").write_bytes(NOISY.tobytes())
    result = unhiss("enhance", "a.raw", "--rate", "16000", "--channels", "1", "--noise", "0-0.3")
    assert result.err == ""
    assert_samples(Path("a.clean.raw").read_bytes(), enhance(NOISY, RATE, noise=(0, 0.3)))


def test_with_a_file_at_either_end_it_looks_ahead(pipe):
    expected = enhance(NOISY, RATE)
    assert_samples(pipe(b"", save("a.flac", NOISY), "-o", "-").out[44:], expected)
    pipe(wav_bytes(NOISY.tobytes()), "-", "-o", "b.flac")
    np.testing.assert_allclose(32768 * read("b.flac")[0], expected, atol=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-", "give the rate and channels"),
        ("- --rate 16000", "both --rate and --channels"),
        ("- --rate 16000 --channels 1 --sample-format S16_LE", "did you mean 's16le'"),
        ("- --rate 16000 --channels 1 --noise 0-1", "cannot be read ahead"),
        ("- -o .", "name a file"),
        ("- a.wav", "one input"),
    ],
)
def test_mistakes_get_one_line(pipe, arguments, cause):
    result = pipe(NOISY.tobytes(), *arguments.split())
    assert result.status == 1 and cause in result.err and result.err.count("\n") == 1
    assert not result.out and not list(Path().iterdir())


def test_a_terminal_gets_no_sound(pipe):
    result = pipe(b"", save("a.wav"), "-o", "-", is_terminal=True)
    assert "standard output is not a pipe" in result.err and not result.out


def test_output_flows_as_input_arrives_and_a_closed_pipe_ends_it_quietly():
    expected, latency, received = live(NOISY), Enhancer(RATE).latency, b""
    with start("enhance", "-", "-o", "-", stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(wav_bytes(b"", size=2**31))  # as arecord does
        for sent in range(160, RATE + 1, 160):
            process.stdin.write(NOISY[sent - 160 : sent].tobytes())
            while sent > latency and len(received) < 44 + 2 * (sent - latency):
                assert select.select([process.stdout], [], [], 120)[0], "it holds sound back"
                more = os.read(process.stdout.fileno(), 2**16)
                assert more, process.stderr.read()
                received += more
        process.stdout.close()
        process.stdin.write(NOISY[RATE:].tobytes())
        assert (process.wait(120), process.stderr.read()) == (0, b"")
    assert_samples(received[44:], expected[: (len(received) - 44) // 2])


def test_a_stream_needs_no_temporary_folder(pipe, monkeypatch):
    monkeypatch.setattr("tempfile.gettempdir", None)  # it fails under a read-only root
    assert pipe(bytes(3200), "-", "--rate", "16000", "--channels", "1").status == 0
