"""Following a denoiser's input and output through a recording."""

from array import array
from dataclasses import dataclass

import numpy as np

from unhiss.dsp.clipping import clipped_places
from unhiss.dsp.samples import Floats
from unhiss.production.audit.cells import (
    BAND_RATE,
    CELLS_PER_SECOND,
    ORIGINAL,
    POWERS,
    REMOVED_IN_BAND,
    measure_cells,
)
from unhiss.production.audit.losses import lost_cells, noise_floor
from unhiss.production.audit.noise import snrs
from unhiss.production.keeping import Stretches, slices
from unhiss.production.times import spans

_CHUNK_SECONDS = 5
_LEAST_SECONDS = 0.5
_LEAST_CLIPPED = 1e-4


@dataclass(frozen=True)
class Audited:
    """The SNRs are in decibels, and None for sound that is too short or silent to have one."""

    snr_before_db: float | None
    snr_after_db: float | None
    lost: Stretches  # where the noise was so loud that speech may have gone with it
    clipped_share: float
    seconds: float

    @property
    def loss(self) -> str | None:
        """A sentence with the times, if speech may have been lost."""
        if not self.lost:
            return None
        return f"Speech may have been lost at {spans(self.lost)}, where loud noise was taken out."

    @property
    def is_clipped(self) -> bool:
        return self.clipped_share >= _LEAST_CLIPPED


class Audit:
    """Give `add` the same `(samples, channels)` before and after, and then call `finish`."""

    def __init__(self, rate: int, channels: int, keep: Stretches = ()) -> None:
        self._factor = max(round(rate / BAND_RATE), 1)
        self._cell = round(rate / CELLS_PER_SECOND / self._factor) * self._factor
        self.rate, self.channels, self.keep = rate, channels, keep
        self.cell_seconds, self._groups = self._cell / rate, channels if channels <= 2 else 1
        self._chunk = np.empty((2, channels, _CHUNK_SECONDS * CELLS_PER_SECOND * self._cell), "f4")
        self._filled = self._samples = self._clipped = 0
        self._state, self._cells = np.zeros((channels, 2, 2), np.float32), array("f")

    def add(self, original: Floats, cleaned: Floats) -> None:
        while len(original):
            room = self._chunk[..., self._filled : self._filled + len(original)]
            count = room.shape[2]
            room[0], room[1] = original[:count].T, cleaned[:count].T
            original, cleaned = original[count:], cleaned[count:]
            self._filled, self._samples = self._filled + count, self._samples + count
            if self._filled == self._chunk.shape[2]:
                self.measure()

    def measure(self) -> None:
        """Turn the sound so far into cells."""
        chunk, self._filled = self._chunk[..., : self._filled], 0
        cells = np.zeros((chunk.shape[2] // self._cell, self._groups, POWERS), np.float32)
        for channel, (original, cleaned) in enumerate(zip(*chunk, strict=True)):
            self._clipped += len(clipped_places(original))
            own = np.empty((len(cells), POWERS), np.float32)
            measure_cells(original, cleaned, self._cell, self._factor, self._state[channel], own)
            cells[:, channel % self._groups] += own
        self._state[np.abs(self._state) < 1e-20] = 0  # subnormal numbers are slow
        self._cells.frombytes(cells.tobytes())

    def cells(self) -> Floats:
        """`(cells, channels, POWERS)`, 0 in what is kept. More than two channels count as one."""
        cells = np.array(self._cells, np.float32).reshape(-1, self._groups, POWERS)
        for kept in slices(self.keep, 1 / self.cell_seconds):
            cells[kept] = 0
        return cells

    def finish(self) -> Audited:
        self.measure()
        cells = self.cells()
        sound = cells[cells[..., ORIGINAL].any(axis=1)]  # digital silence is no pause
        is_enough = len(sound) >= _LEAST_SECONDS * CELLS_PER_SECOND
        before, after = snrs(sound) if is_enough else (None, None)
        lost = lost_cells(cells) * self.cell_seconds
        clipped = self._clipped / max(self._samples * self.channels, 1)
        seconds = self._samples / self.rate
        return Audited(before, after, tuple(map(tuple, lost.tolist())), clipped, seconds)


def loss_risk(original: Floats, cleaned: Floats, rate: int) -> float:
    """A score for a short stretch: the higher, the likelier that speech was lost in it."""
    audit = Audit(rate, original.shape[1])
    audit.add(original, cleaned)
    audit.measure()
    return float(noise_floor(audit.cells()[..., REMOVED_IN_BAND]).max(axis=1).sum())
