"""Signs that sound is missing, in files that FFmpeg would read to the end without complaint."""

import os
import re
from typing import BinaryIO

from av.container import InputContainer

from unhiss.audio.formats import MPEG_1_KBITS, MPEG_2_KBITS
from unhiss.errors import FileError

_WAY_OUT = "copy it again, or save what is left with ffmpeg"
_LONGEST_OGG_PAGE = 65_307
_LONGEST_MP3_FRAME = 2_881
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


def cut_short(name: str, lost_seconds: float, seconds: float | None) -> FileError:
    return FileError(
        f"{name}: is cut short or damaged: {lost_seconds:.2f} s of its {seconds or 0:.2f} s "
        f"are missing; {_WAY_OUT}"
    )


def damaged(name: str, at_seconds: float, lost_seconds: float | None = None) -> FileError:
    lost = f"{lost_seconds:.2f} s of sound are" if lost_seconds else "the sound there is"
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
    match demuxer:
        case "mov":
            last = [track.index_entries[-1] for track in container.streams if track.index_entries]
            return any(entry.pos + entry.size > size for entry in last)
        case "matroska":
            return (matroska_end(file) or 0) > size
        case "ogg":
            # Healthy voice messages often lack the end-of-stream flag: only a torn page counts.
            tail = peek(file, size - _LONGEST_OGG_PAGE, _LONGEST_OGG_PAGE)
            page = tail[tail.rfind(b"OggS\0") :]
            return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
        case "avi":
            return size < int.from_bytes(peek(file, 4, 4), "little") < 2**32 - 1
        case "w64":
            return size < int.from_bytes(peek(file, 16, 8), "little") < 2**62
        case "caf":
            end = 8
            while end < size and len(chunk := peek(file, end, 12)) == 12:
                length = int.from_bytes(chunk[4:], signed=True)
                end += 12 + length if length >= 0 else size - end
            return end > size
        case "flv":  # each tag is followed by its length
            length = int.from_bytes(peek(file, size - 4, 4))
            return length > size or int.from_bytes(peek(file, size - 3 - length, 3)) + 11 != length
        case "mpegts":
            return all(size % length for length in _TRANSPORT_PACKET_BYTES)
    return False


def matroska_end(file: BinaryIO) -> int | None:
    """Where the segment says that it ends, in bytes. A live recording does not say."""
    head = peek(file, 0, 256)
    start = head.find(_MATROSKA_SEGMENT, 0, len(head) - 8) + 4
    width = 9 - head[start].bit_length()
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & unknown
    return None if start < 4 or size == unknown else start + width + size


def mp3_stated_frames(file: BinaryIO, first_frame: int) -> int:
    """The count in the Xing or VBRI frame before `first_frame`; 0 if there is none."""
    before = peek(file, first_frame - _LONGEST_MP3_FRAME, _LONGEST_MP3_FRAME)
    count = re.search(rb"(?s)(?:(?:Xing|Info)\0\0\0[\1\3\7\x0b\x0f]|VBRI\0\x01.{8})(.{4})", before)
    return int.from_bytes(count[1]) if count else 0


def mp3_frame_is_torn(frame: bytes, rate: int) -> bool:
    """Whether a layer III frame is shorter than its header says."""
    if len(frame) < 4 or frame[0] != 0xFF or frame[1] & 6 != 2 or not 0 < frame[2] >> 4 < 15:
        return False
    samples, kbits = (1152, MPEG_1_KBITS) if rate > 24_000 else (576, MPEG_2_KBITS)
    return len(frame) < samples * 125 * kbits[(frame[2] >> 4) - 1] // rate


def adts_share_skipped(file: BinaryIO, frame_bytes: int) -> float:
    """The bytes of a bare AAC stream that were neither frames nor tags, over those that were."""
    unread = file_size(file) - frame_bytes
    if unread <= 128 or not frame_bytes or is_tag(peek(file, frame_bytes, 8)):
        return 0
    tagged_throughout = b"com.apple.streaming" in peek(file, 0, 4096)  # as HLS segments are
    return 0 if tagged_throughout else unread / frame_bytes


def is_tag(packet: bytes) -> bool:
    """Whether a packet that holds no sound is a tag, as between MP3 files that were joined."""
    return packet.startswith((b"ID3", b"TAG", b"APETAGEX", b"LYRICS"))
