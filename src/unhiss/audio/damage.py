"""Signs that sound is missing, in files that FFmpeg would read to the end without complaint."""

import re

from av.buffer import Buffer

from unhiss.audio import matroska, transport
from unhiss.audio.demuxing import Demuxer, SharedFile
from unhiss.audio.formats import MPEG_1_KBITS, MPEG_2_KBITS
from unhiss.errors import FileError

_WAY_OUT = "copy it again, or save what is left with ffmpeg"
_LONGEST_MP3_FRAME = 2_881
_LONGEST_EMPTY_PACKET = 8
_SOX_UNKNOWN_AIFF_BYTES = 0x7F000000
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_HEADER_PARTITION = bytes.fromhex("060e2b34020501010d0102010102")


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


def ends_early(demuxer: Demuxer) -> bool:
    """Whether the container's own structure runs past the end of the file."""
    file, size = demuxer.file, demuxer.file.size
    match demuxer.name:
        case "mov":
            tracks = demuxer.container.streams
            last = [track.index_entries[-1] for track in tracks if track.index_entries]
            return any(entry.pos + entry.size > size for entry in last)
        case "matroska":
            return (matroska.segment_end(file) or 0) > size
        case "avi":  # past a gigabyte, one RIFF chunk follows another
            end = 0
            while (head := file.peek(end, 8))[:4] == b"RIFF" and head[4:] != b"\xff" * 4:
                length = int.from_bytes(head[4:], "little")
                end += 8 + length + length % 2
            return end > size + 8
        case "aiff":
            stated = int.from_bytes(file.peek(4, 4))
            return size < stated < 2**32 - 1 and abs(stated - _SOX_UNKNOWN_AIFF_BYTES) > 2**12
        case "w64":
            return size < int.from_bytes(file.peek(16, 8), "little") < 2**62
        case "caf":
            end = 8
            while end < size and len(chunk := file.peek(end, 12)) == 12:
                length = int.from_bytes(chunk[4:], signed=True)
                end += 12 + length if length >= 0 else size - end
            return end > size
        case "flv":  # each tag is followed by its length
            length = int.from_bytes(file.peek(size - 4, 4))
            return length > size or int.from_bytes(file.peek(size - 3 - length, 3)) + 11 != length
        case "mpegts":
            return all(size % length for length in transport.PACKET_BYTES)
        case "asf":
            properties = file.peek(0, 2**16).partition(_ASF_FILE_PROPERTIES)[2]
            is_live = int.from_bytes(properties[72:73]) & 1
            return not is_live and size < int.from_bytes(properties[24:32], "little")
        case "mxf":  # the first partition says where the last starts
            pack = file.peek(0, 2**16).partition(_MXF_HEADER_PARTITION)[2][2:].ljust(64, b"\0")
            fields = pack[1 + (pack[0] & 0x7F if pack[0] & 0x80 else 0) :]
            return size <= int.from_bytes(fields[24:32])
    return False


def mp3_stated_frames(file: SharedFile, first_frame: int) -> int:
    """The count in the Xing or VBRI frame before `first_frame`; 0 if there is none."""
    before = file.peek(first_frame - _LONGEST_MP3_FRAME, _LONGEST_MP3_FRAME)
    count = re.search(rb"(?s)(?:(?:Xing|Info)\0\0\0[\1\3\7\x0b\x0f]|VBRI\0\x01.{8})(.{4})", before)
    return int.from_bytes(count[1]) if count else 0


def mp3_frame_is_torn(frame: bytes, rate: int) -> bool:
    """Whether a layer III frame is shorter than its header says."""
    if len(frame) < 4 or frame[0] != 0xFF or frame[1] & 6 != 2 or not 0 < frame[2] >> 4 < 15:
        return False
    samples, kbits = (1152, MPEG_1_KBITS) if rate > 24_000 else (576, MPEG_2_KBITS)
    return len(frame) < samples * 125 * kbits[(frame[2] >> 4) - 1] // rate


def adts_share_skipped(file: SharedFile, frame_bytes: int) -> float:
    """The bytes of a bare AAC stream that were neither frames nor tags, over those that were."""
    unread = file.size - frame_bytes
    if unread <= 128 or not frame_bytes or is_tag(file.peek(frame_bytes, 8)):
        return 0
    tagged_throughout = b"com.apple.streaming" in file.peek(0, 4096)  # as HLS segments are
    return 0 if tagged_throughout else unread / frame_bytes


def is_blank(packet: Buffer) -> bool:
    """Whether a packet of compressed sound is all zeros, as a lost disk block reads."""
    return packet.buffer_size > _LONGEST_EMPTY_PACKET and not any(bytes(packet))


def is_tag(packet: bytes) -> bool:
    """Whether a packet that holds no sound is a tag, as between MP3 files that were joined."""
    return packet.startswith((b"ID3", b"TAG", b"APETAGEX", b"LYRICS"))
