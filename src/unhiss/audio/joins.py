"""MPEG streams that were joined end to end, so that their clock starts again midway."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av

_BACKWARD_SECONDS, _FORWARD_SECONDS = 0.1, 10  # a larger step is a join, as ffmpeg has it
_MOST_WAITING = 1000  # packets, for the other streams to reach a join


class Joins:
    """Moves each part to the end of the one before. All streams move alike, and so stay in sync."""

    def __init__(self, streams: list[int]) -> None:
        self._streams = streams  # whose packets follow each other closely
        self._last: dict[int, tuple[Fraction, Fraction]] = {}  # a stream's last dts, and its end
        self._offset = Fraction(0)
        self._moves: dict[int, Fraction] = {}  # what each stream that has reached the join needs
        self._waiting: list[tuple[av.Packet[Any], bool]] = []  # and whether it is past the join

    def mend(self, packets: "Iterator[av.Packet[Any]]") -> "Iterator[av.Packet[Any]]":
        for packet in packets:
            index = packet.stream.index
            if index in self._streams and packet.dts is not None:
                start = packet.dts * packet.time_base
                last, end = self._last.get(index, (start, start))
                if not -_BACKWARD_SECONDS < start - last < _FORWARD_SECONDS:
                    if index in self._moves:
                        yield from self._release()
                    self._moves[index] = end - start
                self._last[index] = start, start + (packet.duration or 1) * packet.time_base
            self._waiting.append((packet, index in self._moves or index not in self._streams))
            if len(self._moves) in (0, len(self._last)) or len(self._waiting) > _MOST_WAITING:
                yield from self._release()
        yield from self._release()

    def _release(self) -> "Iterator[av.Packet[Any]]":
        before = self._offset
        if self._moves:  # a stream that runs on shows a step forward to be a gap in the others
            running = [Fraction(0)] * (len(self._moves) < len(self._last))
            self._offset += max([*self._moves.values(), *running])
        waiting, self._waiting, self._moves = self._waiting, [], {}
        for packet, is_past in waiting:
            if offset := self._offset if is_past else before:
                shift(packet, offset)
            yield packet


def shift(packet: "av.Packet[Any]", seconds: Fraction | float) -> None:
    ticks = round(seconds / packet.time_base)
    if packet.pts is not None:
        packet.pts += ticks
    if packet.dts is not None:
        packet.dts += ticks
