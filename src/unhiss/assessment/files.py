"""Assessing each channel of a file, or of many segments of one, in a single reading."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from unhiss.assessment.assessor import Assessor
from unhiss.assessment.result import Assessment
from unhiss.audio import Track
from unhiss.audio.formats import Input
from unhiss.audio.streams import Progress, reported
from unhiss.dsp.samples import Floats
from unhiss.errors import AudioError, FileError

_FOR_EVER = 1e12  # seconds


class Segment(NamedTuple):
    """In seconds. With no duration, it lasts to the end."""

    offset: float = 0
    duration: float | None = None

    def samples(self, rate: int) -> range:
        start = round(min(self.offset, _FOR_EVER) * rate)
        return range(start, start + round(min(self.duration or _FOR_EVER, _FOR_EVER) * rate))


def assess_file(source: Input, *, track: Track = None, dnsmos: bool = False) -> list[Assessment]:
    """`assess` for each channel of an audio or video file of any length, in bounded memory.

    Args:
        source: A path, a file's bytes, or a file opened in binary mode.
        track: The sound track, counted from 1, or "all" for their channels side by side.
        dnsmos: Whether to add DNSMOS, which needs the extra of that name and is far slower.
    """
    return assess_segments(source, [Segment()], track=track, dnsmos=dnsmos)[0][Segment()]


def assess_segments(
    source: Input,
    segments: Sequence[Segment],
    track: Track = None,
    *,
    dnsmos: bool = False,
    progress: Progress | None = None,
) -> tuple[dict[Segment, list[Assessment]], list[str]]:
    """Each segment that starts inside the file, and the reader's notes."""
    from unhiss.audio import Reader

    with Reader(source, track=track) as reader:
        blocks = reported(reader.blocks(), reader.rate, reader.seconds, progress)
        try:
            found = dict(_assessed(blocks, reader.rate, set(segments), dnsmos))
        except AudioError as error:
            raise FileError(f"{reader.name}: {error}") from error
        if Segment() in segments:
            found.setdefault(Segment(), [Assessment(0)] * reader.channels)
        return found, reader.notes


def _assessed(
    blocks: Iterable[Floats], rate: int, segments: set[Segment], dnsmos: bool
) -> Iterator[tuple[Segment, list[Assessment]]]:
    waiting = deque(sorted(segments, key=lambda segment: segment.offset))
    running: dict[Segment, list[Assessor]] = {}
    position = 0
    for block in blocks:  # all of them, as a hole in a segment may show only at the file's end
        end = position + len(block)
        while waiting and waiting[0].samples(rate).start < end:
            running[waiting.popleft()] = [Assessor(rate, dnsmos=dnsmos) for _ in block.T]
        for segment, assessors in list(running.items()):
            wanted = segment.samples(rate)
            part = block[max(wanted.start - position, 0) : wanted.stop - position]
            for assessor, channel in zip(assessors, part.T, strict=True):
                assessor.add(channel)
            if wanted.stop <= end:
                yield segment, [assessor.finish() for assessor in running.pop(segment)]
        position = end
    for segment, assessors in running.items():
        yield segment, [assessor.finish() for assessor in assessors]
