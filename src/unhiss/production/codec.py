"""What an output's codec will do to the level."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from unhiss.audio.destination import destination
from unhiss.audio.encoder import Encoder, choose_encoding
from unhiss.audio.formats import WAV, RawPcm
from unhiss.audio.output import open_output
from unhiss.audio.reader import Reader
from unhiss.dsp.samples import Floats
from unhiss.production.meter import cell_size, measure
from unhiss.production.spool import Spool, excerpts

_TRIAL_SECONDS, _TRIAL_PEAK = 12, 0.7


class Codec:
    """The one that `audio.rewrite` will choose for `reader` in `target`; None is a pipe."""

    def __init__(self, reader: Reader, target: Path | None, raw: RawPcm | None) -> None:
        self._sound = reader.sound
        self._form = destination(reader, target, raw)[1] if target else raw.format if raw else WAV
        self._encoding = choose_encoding(self._sound, self._form, lambda: reader.source.bit_rate)
        self.has_full_scale = self._encoding.has_full_scale

    def loss_db(self, sound: Spool, weights: Sequence[float]) -> float:
        """The loudness that `sound` loses in a trial. LAME alone turns sound down by 0.45 dB."""
        if self._encoding.codec.lossless or not len(sound):
            return 0
        parts = excerpts(len(sound), self._sound.rate, _TRIAL_SECONDS)
        if not (sample := np.concatenate([sound[part] for part in parts])).any():
            return 0
        sample = sample * (_TRIAL_PEAK / np.abs(sample).max())
        with open_output(None, "", self._form) as trial:
            encoder = Encoder(trial, self._sound, self._encoding)
            trial.mux(encoder.encode(sample))
            trial.mux(encoder.flush())
        with Reader(trial.memory.getvalue()) as coded:
            after = _energy(coded.blocks(), coded.rate, weights)
        before = _energy([sample], self._sound.rate, weights)
        return 10 * math.log10(before / after) if before and after else 0


def _energy(blocks: Iterable[Floats], rate: int, weights: Sequence[float]) -> float:
    return float(measure(blocks, rate, weights)[0].sum()) * cell_size(rate) / rate
