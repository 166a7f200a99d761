"""A container being written, in a file or down a pipe."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
from av.container import OutputContainer

from unhiss.audio import chunks
from unhiss.audio.formats import Format
from unhiss.audio.pyav import KEEP_TAG_BYTES
from unhiss.errors import FileError
from unhiss.paths import refused

_FILE_OPTIONS = {"wav": {"rf64": "auto"}, "aiff": {"write_id3v2": "1"}}


class Output:
    """Goes to a file, a pipe or, as a trial, to `memory`. `name` is what messages call it."""

    def __init__(self, target: Path | BinaryIO | None, name: str, form: Format) -> None:
        self.name, self.form = name, form
        self.path = target if isinstance(target, Path) else None
        self._pipe = None if isinstance(target, Path) else target
        self.is_pipe, self.is_trial = self._pipe is not None, target is None
        self.memory = io.BytesIO()
        self._chunks = b""
        options = {"fflags": "+bitexact", **dict(form.options)}  # the same input, the same bytes
        sink: Any = f"file:{self.path}" if self.path else self.memory
        if self.is_pipe:  # PyAV would swallow a Ctrl-C that came while FFmpeg was blocked on it
            sink = SimpleNamespace(write=self.memory.write)
            options["flush_packets"] = "1"
        else:
            options |= _FILE_OPTIONS.get(form.muxer, {})
        self.container: OutputContainer = av.open(
            sink, "w", form.muxer, container_options=options, **KEEP_TAG_BYTES
        )

    def put_in_wav_header(self, leading: list[chunks.Chunk]) -> None:
        if leading:
            self.container.metadata["comment"], self._chunks = chunks.room_for(leading)

    def mux(self, packets: "Iterable[av.Packet[Any]]") -> None:
        for packet in packets:
            self.container.mux_one(packet)
            self._send()

    def finish(self) -> None:
        self.container.start_encoding()  # an empty sound still gets its header
        self.container.close()
        self._send()
        if self.path and self._chunks:
            with self.path.open("rb+") as file:
                chunks.fill_room(file, self._chunks)
        if self.path and self.form.muxer == "aiff" and self.path.stat().st_size >= 2**32:
            raise FileError(f"{self.name}: AIFF holds at most 4 GB; write .wav or .flac")

    def _send(self) -> None:
        if self._pipe is None or not self.memory.tell():
            return
        if self._chunks:
            chunks.fill_room(self.memory, self._chunks)
            self._chunks = b""
        data = memoryview(self.memory.getvalue())
        self.memory.seek(0)
        self.memory.truncate()
        while data:
            data = data[self._pipe.write(data) :]
        self._pipe.flush()


@contextmanager
def open_output(target: Path | BinaryIO | None, name: str, form: Format) -> Iterator[Output]:
    """Finishes the output if the block succeeds. FFmpeg's errors in the block are the output's."""
    output = Output(target, name, form)
    try:
        yield output
        output.finish()
    except av.FFmpegError as error:
        raise refused(name, "written", error) from error
    finally:
        with suppress(av.FFmpegError):
            output.container.close()
