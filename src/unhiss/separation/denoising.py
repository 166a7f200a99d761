"""An enhancer over a stream of `(channels, samples)`."""

from collections.abc import Iterable, Iterator

from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.method import Method


def denoised(
    stream: Iterable[Floats], method: Method | str, rate: int, channels: int, *, apart: bool
) -> Iterator[Floats]:
    """Each channel with gains of its own if `apart`. A talker's echo is part of that talker."""
    denoiser = Denoiser(find_method(method), rate, channels, dereverb=False, link=not apart)
    processor = denoiser.for_recording()
    for block in stream:
        yield processor.process(block.T).T
    yield processor.flush().T
