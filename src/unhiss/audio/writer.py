"""A new audio file, block by block."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from unhiss.audio.encoder import Encoder, choose_encoding
from unhiss.audio.formats import named_format
from unhiss.audio.output import open_output
from unhiss.audio.source import Sound
from unhiss.audio.tags import set_tags
from unhiss.dsp.samples import as_samples, check_channels, check_rate
from unhiss.paths import PathLike, Sources, atomic


class Writer:
    """Writes at `rate` hertz in the format that the extension names. Use it in a `with` block.

    The file appears, replacing any older one, when the block ends without an error. `dtype`
    sets the depth, where the format has a choice. It is as private as the files it is `made_from`.
    `tags` such as a title are written where the format has a place for them.
    """

    def __init__(
        self,
        path: PathLike,
        rate: int,
        channels: int,
        *,
        dtype: DTypeLike = np.float32,
        made_from: Sources = (),
        tags: Mapping[str, str] | None = None,
    ) -> None:
        self._path, self._channels = Path(path), check_channels(channels)
        self._made_from, self._tags = made_from, tags or {}
        self._form = named_format(self._path)
        layout = av.AudioLayout(f"{self._channels} channels")
        self._sound = Sound.of_samples(check_rate(rate), layout, dtype)

    @property
    def limited(self) -> str | None:
        """A sentence on the peaks past full scale that were limited, if there were any."""
        return self._encoder.limited

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            partial = cleanup.enter_context(atomic(self._path, made_from=self._made_from))
            output = cleanup.enter_context(open_output(partial, str(self._path), self._form))
            set_tags(output, self._tags)
            encoder = Encoder(output, self._sound, choose_encoding(self._sound, self._form))
            cleanup.push(lambda failure, *_: None if failure else output.mux(encoder.flush()))
            self._output, self._encoder, self._cleanup = output, encoder, cleanup.pop_all()
        return self

    def write(self, block: ArrayLike) -> None:
        """Append `(samples,)` or `(samples, channels)`, floats or integer PCM."""
        samples, layout = as_samples(block, self._channels)
        exact = np.asarray(block)  # float32 would round 32-bit integers and doubles
        exact = exact.T if layout.channels_first else exact.reshape(samples.shape)
        self._output.mux(self._encoder.encode(exact))

    def __exit__(self, *exception: Any) -> None:
        self._cleanup.__exit__(*exception)
