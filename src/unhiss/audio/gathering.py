"""From a decoder's small frames, whose rate or channels may change, to blocks of samples."""

from collections.abc import Iterator
from typing import cast

import av

from unhiss.audio.source import Sound, check_limits, frame_samples
from unhiss.audio.streams import BLOCK_SAMPLES
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError

_MOST_PADDING = 2**13


class Gatherer:
    """Gathers frames of one kind into blocks, at the rate and in the channels of `sound`."""

    def __init__(self, name: str, sound: Sound) -> None:
        self._name, self._sound = name, sound
        self._fifo = av.AudioFifo()
        self._kind: tuple[int, av.AudioLayout, str] | None = None
        self._converter: av.AudioResampler | None = None

    @property
    def is_converted(self) -> bool:
        return self._converter is not None

    def takes(self, frame: av.AudioFrame) -> bool:
        return not self._kind or self._kind == (frame.sample_rate, frame.layout, frame.format.name)

    def add(self, frame: av.AudioFrame) -> Iterator[Floats]:
        if not self._kind:
            self._kind = frame.sample_rate, frame.layout, frame.format.name
            rate, layout = self._sound.rate, self._sound.layout
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, layout.nb_channels):
                check_limits(self._name, frame.sample_rate, frame.layout.nb_channels)
                self._converter = av.AudioResampler("flt", layout, rate, threads=1)
        frame.pts = None
        if self._converter:
            self._convert(self._converter, frame)
        else:
            self._fifo.write(frame)
        # The last packet stays behind, as it may end in padding.
        while self._fifo.samples >= BLOCK_SAMPLES + _MOST_PADDING:
            yield self._take(BLOCK_SAMPLES)

    def end(self, padding: int = 0) -> Iterator[Floats]:
        if self._converter:
            self._convert(self._converter, None)
        if self._fifo.samples > padding:
            yield self._take(self._fifo.samples - padding)

    def _convert(self, converter: av.AudioResampler, frame: av.AudioFrame | None) -> None:
        try:
            for converted in converter.resample(frame):
                converted.pts = None
                self._fifo.write(converted)
        except av.FFmpegError as error:
            raise FileError(
                f"{self._name}: changes its channels midway; convert it with ffmpeg first"
            ) from error

    def _take(self, samples: int) -> Floats:
        return frame_samples(self._name, cast(av.AudioFrame, self._fifo.read(samples)))
