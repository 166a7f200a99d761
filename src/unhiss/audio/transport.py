"""Signs of loss in an MPEG transport stream (ISO 13818-1) that FFmpeg does not pass on."""

import re

import numpy as np
from numpy.typing import NDArray

from unhiss.audio.demuxing import Demuxer, SharedFile, is_continuous

PACKET_BYTES = (188, 192, 204)
_SYNC = 0x47
_PACKETS_AT_ONCE = 2**14
_TAIL_BYTES = 2**22
_SOUND_PES_HEADER = re.compile(rb"(?s)\0\0\x01[\xbd\xc0\xfd]..[\x80-\x8f][\x80\xc0\x81]")


def packet_bytes(file: SharedFile) -> int:
    """A camcorder puts four bytes before each packet, and a broadcast may put 16 after."""
    head = file.peek(0, 2**13)
    return max(PACKET_BYTES, key=lambda size: head[4 * (size == 192) :: size].count(_SYNC))


def lost_packets(demuxer: Demuxer) -> bool:
    """Whether a stream's counter skips, other than where a file was joined on.

    There, the table of programmes comes first, and each stream then starts a frame: a key
    frame, or its first.
    """
    file, size, tables_so_far = demuxer.file, packet_bytes(demuxer.file), 0
    last: dict[int, NDArray[np.int64]] = {}
    for start in range(0, file.size, size * _PACKETS_AT_ONCE):
        data = np.frombuffer(file.peek(start, size * _PACKETS_AT_ONCE), np.uint8)
        heads = data[: len(data) // size * size].reshape(-1, size)[:, 4 * (size == 192) :][:, :6]
        sync, high, low, flags, extension, marks = heads.astype(np.int64).T
        if (sync != _SYNC).any():
            return True
        pids, has_payload = (high & 0x1F) << 8 | low, flags & 0x10 > 0
        tables = tables_so_far + np.cumsum(pids == 0)
        tables_so_far += int(np.count_nonzero(pids == 0))
        is_key = (flags & 0x20 > 0) & (extension > 0) & (marks & 0x40 > 0)
        may_start = (high & 0x40 > 0) & (is_key | (flags & 15 < 2))
        packets = np.stack([flags & 15, tables, may_start], axis=1)
        for pid in (stream.id for stream in demuxer.container.streams if is_continuous(stream)):
            own = packets[has_payload & (pids == pid)]
            steps = np.diff(own, axis=0, prepend=last.get(pid, own[:1]))
            is_join = (steps[:, 1] > 0) & (own[:, 2] > 0)
            if ((steps[:, 0] % 16 > 1) & ~is_join).any():
                return True
            if len(own):
                last[pid] = own[-1:].copy()
    return False


def goes_on_in_other_streams(file: SharedFile, last_packet: int) -> bool:
    """Whether there is sound after the last packet of the streams that PyAV knows.

    Those are the streams that the file starts with.
    """
    start = max(last_packet + max(PACKET_BYTES), file.size - _TAIL_BYTES)
    return len(_SOUND_PES_HEADER.findall(file.peek(start, _TAIL_BYTES))) > 1
