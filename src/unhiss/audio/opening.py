"""From a file or a pipe to its sound tracks."""

from contextlib import ExitStack
from dataclasses import replace
from typing import BinaryIO

from unhiss.audio import damage
from unhiss.audio.chunks import Chunks
from unhiss.audio.container import ContainerSource
from unhiss.audio.demuxing import SharedFile
from unhiss.audio.formats import RawPcm, Track
from unhiss.audio.pcm import RawSource, WavSource
from unhiss.audio.source import Source, check_limits, check_track, open_demuxer, unknown_format
from unhiss.audio.wav import TRAILER_BYTES, WavHeader, read_wav_header
from unhiss.errors import FileError

_PADDING_BYTES = 4096  # up to a disk block may follow a WAV file's sound
# How DTS and S/PDIF frames start, which discs store as if they were PCM.
_NOT_PCM = tuple(map(bytes.fromhex, ["ff1f00e8", "fe7f0180", "72f81f4e"]))


def open_pipe(
    file: BinaryIO, name: str, raw: RawPcm | None, track: Track, cleanup: ExitStack
) -> Source:
    check_track(name, None if track == "all" else track, 1)
    if raw:
        return RawSource(file, name, raw)
    header = read_wav_header(file)
    if header:
        check_limits(name, header.rate, header.channels)
    if not header or not header.is_in_blocks:
        raise FileError(
            f"{name}: does not start with a PCM WAV header; "
            "send WAV, or give the rate and channels of raw PCM"
        )
    return WavSource(file, name, header, False, cleanup)


def open_file(file: BinaryIO, name: str, track: Track, cleanup: ExitStack) -> list[Source]:
    header = read_wav_header(file)
    data_start, shared = file.tell(), SharedFile(file)
    if not shared.size:
        raise FileError(f"{name}: is empty")
    options = {}
    if header:
        check_limits(name, header.rate, header.channels)
        check_track(name, None if track == "all" else track, 1)
        stated = header.data_bytes
        header.data_bytes = _measure(shared, name, header, data_start)
        file.seek(data_start + header.data_bytes)
        header.chunks.read_after(file)
        opening = shared.peek(data_start, _PADDING_BYTES).lstrip(b"\0")
        if header.is_in_blocks and not opening.startswith(_NOT_PCM):
            file.seek(data_start)
            return [WavSource(file, name, header, True, cleanup)]
        options["ignore_length"] = str(int(header.data_bytes != stated))
    # FFmpeg would make noise of these.
    if shared.peek(0, 4) == b"RIFX" or (header and header.is_pcm and header.width > 8):
        raise unknown_format(name)

    demuxer = open_demuxer(shared, name, cleanup, **options)
    sources: list[Source] = [ContainerSource(demuxer, name, 1 if track == "all" else track)]
    if track == "all":
        for number in range(2, len(demuxer.container.streams.audio) + 1):
            own = open_demuxer(shared, name, cleanup, **options)
            sources.append(ContainerSource(own, name, number))
    if header:
        sources[0].chunks = header.chunks
        sources[0].sound = replace(sources[0].sound, block_align=header.block_align)
    elif demuxer.name == "aiff":
        sources[0].chunks = _aiff_chunks(shared)
    return sources


def _measure(file: SharedFile, name: str, header: WavHeader, data_start: int) -> int:
    """The bytes of a WAV file's sound, whatever its header says."""
    stated, there = header.data_bytes, file.size - data_start
    if stated - there > header.block_align and not header.open_ended:
        per_second = max(header.bytes_per_second, 1)
        raise damage.cut_short(name, (stated - there) / per_second, stated / per_second)
    is_understated = there - stated > (_PADDING_BYTES if stated else 0) and not header.is_trailer(
        file.peek(data_start + stated, TRAILER_BYTES)
    )
    return there if is_understated else min(stated, there)


def _aiff_chunks(shared: SharedFile) -> Chunks:
    chunks = Chunks("big")
    with shared.lock:
        file = shared.lend(None)
        file.seek(12)
        if size := chunks.read_before(file, b"SSND"):
            file.seek(file.tell() + size)
            chunks.read_after(file)
    return chunks
