"""Signs that sound is missing, in files that FFmpeg would read to the end without complaint."""

import os
import re
from typing import BinaryIO

from av.container import InputContainer

from unhiss.errors import FileError

_WAY_OUT = "copy it again, or save what is left with ffmpeg"
_LONGEST_OGG_PAGE = 65_307
_LONGEST_MP3_FRAME = 2_881
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def cut_short(name: str, lost_seconds: float, seconds: float | None) -> FileError:
    return FileError(
        f"{name}: is cut short or damaged: {lost_seconds:.3g} s of its {seconds or 0:.2f} s "
        f"are missing; {_WAY_OUT}"
    )


def damaged(name: str, at_seconds: float, lost_seconds: float | None = None) -> FileError:
    lost = f"{lost_seconds:.3g} s of sound are" if lost_seconds else "the sound there is"
    return FileError(
        f"{name}: is cut short or damaged at {at_seconds:.2f} s: {lost} lost; {_WAY_OUT}"
    )


def peek(file: BinaryIO, start: int, count: int) -> bytes:
    """Bytes from elsewhere in a file, leaving it where the demuxer expects it."""
    position = file.tell()
    file.seek(max(start, 0))
    data = file.read(count + min(start, 0))
    file.seek(position)
    return data


def file_size(file: BinaryIO) -> int:
    position = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(position)
    return size


def ends_early(file: BinaryIO, container: InputContainer, demuxer: str) -> bool:
    """Whether the container's own structure runs past the end of the file."""
    size = file_size(file)
    if demuxer == "mov":
        last = [stream.index_entries[-1] for stream in container.streams if stream.index_entries]
        return any(entry.pos + entry.size > size for entry in last)
    if demuxer == "matroska":
        return (matroska_end(file) or 0) > size
    if demuxer == "ogg":
        # Healthy voice messages often lack the end-of-stream flag, so only a torn page counts.
        tail = peek(file, size - _LONGEST_OGG_PAGE, _LONGEST_OGG_PAGE)
        page = tail[tail.rfind(b"OggS\0") :]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    if demuxer == "avi":
        return size < int.from_bytes(peek(file, 4, 4), "little") < 2**32 - 1
    return False


def matroska_end(file: BinaryIO) -> int | None:
    """Where the segment says that it ends, in bytes. A live recording does not say."""
    head = peek(file, 0, 256)
    start = head.find(_MATROSKA_SEGMENT) + 4
    width = 9 - head[start].bit_length()
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & unknown
    return None if start < 4 or size == unknown else start + width + size


def mp3_stated_frames(file: BinaryIO, first_frame: int) -> int:
    """The count in the Xing or VBRI frame before `first_frame`; 0 if there is none."""
    before = peek(file, first_frame - _LONGEST_MP3_FRAME, _LONGEST_MP3_FRAME)
    count = re.search(rb"(?s)(?:(?:Xing|Info)\0\0\0[\1\3\7\x0b\x0f]|VBRI\0\x01.{8})(.{4})", before)
    return int.from_bytes(count[1]) if count else 0


def is_tag(packet: bytes) -> bool:
    """Whether a packet that holds no sound is a tag, as between MP3 files that were joined."""
    return packet.startswith((b"ID3", b"TAG", b"APETAGEX", b"LYRICS"))
