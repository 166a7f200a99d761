"""An output that is its input with other sound in it."""

import heapq
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

import av
from numpy.typing import DTypeLike

from unhiss.audio.companions import Companions
from unhiss.audio.encoder import Encoder, Packets, choose_encoding
from unhiss.audio.output import Output
from unhiss.audio.reader import Reader
from unhiss.audio.source import Sound, Source
from unhiss.audio.tags import Tags, copies_every_chunk, fresh
from unhiss.dsp.samples import Floats


class Assembly:
    """Lays out `output` with the streams of `reader`, in their order.

    A format of one track gets the channels of all that are read. `dtype` sets the depth.
    """

    def __init__(self, reader: Reader, output: Output, dtype: DTypeLike | None = None) -> None:
        self._reader, self._output, self._dtype = reader, output, dtype
        self._encoders: list[Encoder] = []
        first = reader.source
        self._tags = Tags(first, output)
        self._companions: Companions | None = None
        self._is_merged = len(reader.sources) > 1 and not output.form.holds_tracks
        if not first.demuxer or copies_every_chunk(first, output):
            self._add_sound(first.sound, [first])
            return
        self._companions = Companions(first, first.demuxer, output)
        taken = {source.stream.index: source for source in reader.sources if source.stream}
        for stream in first.demuxer.container.streams:
            if not (source := taken.get(stream.index)):
                self._companions.add(stream)
            elif not self._is_merged:
                added = self._add_sound(source.sound, [source])
                added.disposition = stream.disposition
                if source.sound.demuxer != "ogg":
                    added.metadata.update(fresh(stream.metadata))
            elif source is first:
                self._add_sound(reader.sound, reader.sources)
        if output.form.timed and (self._companions.any_timed or self._encoders[1:]):
            for encoder, source in zip(self._encoders, reader.sources, strict=False):
                encoder.timeline = source.timeline

    def packets(self, tracks: Sequence[Iterator[Floats]]) -> "Generator[av.Packet[Any]]":
        """All of the output's, by time. `tracks` has the new sound of each of the reader's."""
        tracks = [self._reader.together(tracks)] if self._is_merged else tracks
        sounds = [_encoded(*pair) for pair in zip(self._encoders, tracks, strict=True)]
        if not self._companions:
            yield from sounds[0]
            return
        with closing(self._companions.packets()) as others:
            yield from heapq.merge(*sounds, others, key=_time)

    def finish(self) -> list[str]:
        """After the output's own. Gives sentences on what could not be kept."""
        notes = [note for encoder in self._encoders for note in encoder.notes]
        if self._is_merged:
            notes.append("This format holds one sound track, so each became channels of it.")
        notes += self._companions.finish() if self._companions else []
        return [*dict.fromkeys(notes), *self._tags.finish()]

    def _add_sound(self, sound: Sound, sources: list[Source]) -> av.AudioStream:
        if self._dtype is not None:
            sound = Sound.of_samples(sound.rate, sound.layout, self._dtype)
        # Measuring may take a pass over the file, which a trial can do without.
        bit_rate = int if self._output.is_trial else lambda: sum(s.bit_rate for s in sources)
        encoding = choose_encoding(sound, self._output.form, bit_rate)
        is_live = self._reader.is_pipe and self._output.is_pipe
        self._encoders.append(Encoder(self._output, sound, encoding, is_live=is_live))
        return self._encoders[-1].stream


def _encoded(encoder: Encoder, blocks: Iterator[Floats]) -> Packets:
    for block in blocks:
        yield from encoder.encode(block)
    yield from encoder.flush()


def _time(packet: "av.Packet[Any]") -> float:
    if packet.dts is None or not packet.time_base:
        return -math.inf
    return packet.dts * packet.time_base.numerator / packet.time_base.denominator
