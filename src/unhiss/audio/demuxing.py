"""Packets from a seekable file, which several passes may be reading at once."""

import os
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO, Self

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from unhiss.audio.joins import Joins
from unhiss.audio.pyav import KEEP_TAG_BYTES

# These name other files or addresses, or have no header and would be read at a guessed rate.
_REFUSED = {"concat", "dash", "hls", "imf", "image2", "mlv", "sdp", "rtp", "vobsub"}
_REFUSED |= {"alaw", "mulaw", "s8", "u8", "s16le", "s16be", "u16le", "u16be"}
_DEMUXERS = ",".join(
    name
    for name in av.formats_available - _REFUSED
    if (form := av.ContainerFormat(name)).is_input and not form.no_file
)
_MAY_BE_JOINED = ("mpegts", "mpeg")


class SharedFile:
    """Keeps each reader's place in one file object.

    A wrapper for each would be simpler, but PyAV takes a Ctrl-C that lands in a `read` written
    in Python for the end of the file.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.lock = threading.Lock()
        self.size = file.seek(0, os.SEEK_END)
        self._file = file
        self._reader: object = None
        self._places: dict[object, int] = {}

    def lend(self, reader: object) -> BinaryIO:
        """The file, where `reader` left it. Hold `lock` while it is in use."""
        if reader is not self._reader:
            self._places[self._reader] = self._file.tell()
            self._file.seek(self._places.pop(reader, 0))
            self._reader = reader
        return self._file

    def peek(self, start: int, count: int) -> bytes:
        with self.lock:
            file = self.lend(None)
            file.seek(min(max(start, 0), self.size))
            return file.read(max(count + min(start, 0), 0))


class Demuxer:
    """One pass over `file`, with no way to reach another file or the network."""

    def __init__(self, file: SharedFile, **options: str) -> None:
        self.file, self._options, self._key = file, options, object()
        self.container = self._open(options)
        self.name = self.container.format.name.split(",")[0]
        if self.name == "mpegts":  # which may renumber its tracks; others warn of this option
            self.container.close()
            self.container = self._open(options | {"merge_pmt_versions": "1"})

    def _open(self, options: dict[str, str]) -> InputContainer:
        options = options | {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
        with self.file.lock:
            file = self.file.lend(self._key)
            file.seek(0)
            return av.open(file, "r", container_options=options, **KEEP_TAG_BYTES)

    def again(self, **options: str) -> "Demuxer":
        return Demuxer(self.file, **self._options | options)

    def packets(self) -> "Iterator[av.Packet[Any]]":
        """Those of every stream. Where files were joined, the timestamps run on."""
        if self.name not in _MAY_BE_JOINED:
            return self._packets()
        joins = Joins([stream.index for stream in self.container.streams if is_continuous(stream)])
        return joins.mend(self._packets())

    def _packets(self) -> "Iterator[av.Packet[Any]]":
        packets = self.container.demux()
        while True:
            with self.file.lock:
                self.file.lend(self._key)
                try:
                    packet = next(packets)
                except (StopIteration, IndexError):  # PyAV's end, if a stream began midway
                    return
            yield packet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.container.close()


def is_cover(stream: Stream) -> bool:
    return Disposition.attached_pic in stream.disposition


def is_continuous(stream: Stream) -> bool:
    """Whether it is sound or moving pictures."""
    return stream.type in ("audio", "video") and not is_cover(stream)
