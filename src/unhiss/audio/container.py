"""A sound track of a seekable file, decoded whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property

import av

from unhiss.audio import ogg
from unhiss.audio.decoding import Decoding
from unhiss.audio.demuxing import Demuxer, SharedFile, is_continuous
from unhiss.audio.gathering import Gatherer
from unhiss.audio.source import Source, describe, open_demuxer, sound_stream
from unhiss.audio.streams import silence
from unhiss.audio.timeline import Timeline
from unhiss.dsp.samples import Floats

_COPY_BYTES = 2**20


class ContainerSource(Source):
    demuxer: Demuxer
    stream: av.AudioStream

    def __init__(self, demuxer: Demuxer, name: str, track: int | None) -> None:
        stream = sound_stream(demuxer, name, track)
        self._decoding = Decoding(demuxer, stream, name)
        sound = describe(stream.codec_context, demuxer.name)
        super().__init__(name, sound, self._decoding.stated_seconds)
        self.demuxer, self.stream, self._track = demuxer, stream, track
        has_video = any(map(is_continuous, demuxer.container.streams.video))
        self._links = ogg.links(demuxer.file) if demuxer.name == "ogg" and not has_video else []
        if len(self._links) > 1:
            self._describe_chain()

    def blocks(self) -> Iterator[Floats]:
        if len(self._links) < 2:
            yield from self._blocks(self._decoding, self.timeline)
            return
        seconds = 0.0
        for link in self._links:
            with self._open_link(link) as (demuxer, stream):
                decoding = Decoding(demuxer, stream, self.name, seconds)
                yield from self._blocks(decoding, Timeline())
                seconds += decoding.seconds

    @cached_property
    def bit_rate(self) -> int:
        """Only MP4 is sure to state it, so others are counted."""
        stated = self.stream.codec_context.bit_rate or 0
        if stated and self.sound.demuxer == "mov":
            return stated
        size = ticks = 0
        # The first pass will say what is wrong with a damaged file.
        with suppress(av.FFmpegError), self.demuxer.again() as again:
            for packet in again.packets():
                if packet.stream.index == self.stream.index and packet.duration and packet.size:
                    size, ticks = size + packet.size, ticks + packet.duration
        if not ticks or not self.stream.time_base:
            return stated
        counted = int(8 * size / (ticks * self.stream.time_base))
        return stated if abs(counted - stated) < 0.05 * stated else counted

    def _blocks(self, decoding: Decoding, timeline: Timeline) -> Iterator[Floats]:
        gatherer = Gatherer(self.name, self.sound)
        for gap, frame in timeline.gaps(decoding):
            if gap or not gatherer.takes(frame):
                yield from gatherer.end()
                yield from silence(round(gap * self.sound.rate), self.sound.layout.nb_channels)
                gatherer = Gatherer(self.name, self.sound)
            yield from gatherer.add(frame)
            if gatherer.is_converted and not self.notes:
                self.notes.append(
                    "Its rate or channels change midway; all of it is taken at "
                    f"{self.sound.rate} Hz, in {self.sound.layout.nb_channels} channel(s)."
                )
        yield from gatherer.end(decoding.padding())
        if timeline.skipped:
            self.notes.append(f"Its clock leaps by {timeline.skipped:.0f} s; that was not filled.")

    def _describe_chain(self) -> None:
        """The highest rate and the most channels of any link, so that none loses by it."""
        self.seconds = 0.0
        for link in self._links:
            with self._open_link(link) as (demuxer, stream):
                self.seconds += Decoding(demuxer, stream, self.name).stated_seconds or 0
                decoder = stream.codec_context
                layout = max(self.sound.layout, decoder.layout, key=lambda one: one.nb_channels)
                rate = max(self.sound.rate, decoder.sample_rate)
                self.sound = replace(self.sound, rate=rate, layout=layout)

    @contextmanager
    def _open_link(self, link: range) -> Iterator[tuple[Demuxer, av.AudioStream]]:
        """As a file of its own, for FFmpeg fails where the rate, channels or codec change."""
        with ExitStack() as cleanup:
            copy = cleanup.enter_context(tempfile.TemporaryFile())
            for start in link[::_COPY_BYTES]:
                copy.write(self.demuxer.file.peek(start, min(_COPY_BYTES, link.stop - start)))
            demuxer = open_demuxer(SharedFile(copy), self.name, cleanup)
            yield demuxer, sound_stream(demuxer, self.name, self._track)
