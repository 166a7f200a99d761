"""What a denoiser's input and output tell of a recording, with no reference and no second run."""

from array import array
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unhiss.dsp.clipping import clipped_places
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Doubles, Floats
from unhiss.production.keeping import Stretches, slices
from unhiss.production.times import spans

CELLS_PER_SECOND = 10
ORIGINAL, CLEANED, REMOVED, CLEANED_IN_BAND, REMOVED_IN_BAND = range(5)

_BAND_RATE, _BAND_POLE = 4000, f32(0.75)  # from 250 Hz to about 1.8 kHz, where most of a voice is
_CHUNK_SECONDS = 5
_LEAST_SECONDS = 0.5
_LEAST_CLIPPED = 1e-4
_MOST_DB = 60
_WINDOW = 15  # cells over which noise must last
_DECAY = 0.65 ** np.arange(_WINDOW, dtype=np.float32)  # of an echo, in a room that has much
_DROWNS = 10 ** (1 / 10)  # the floor of the noise over the talker's level
_LEAST_LOST, _LEAST_GAP = 2 * CELLS_PER_SECOND, 2 * CELLS_PER_SECOND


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
        self._factor = max(round(rate / _BAND_RATE), 1)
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
        cells = np.zeros((chunk.shape[2] // self._cell, self._groups, 5), np.float32)
        for channel, (original, cleaned) in enumerate(zip(*chunk, strict=True)):
            self._clipped += len(clipped_places(original))
            own = np.empty((len(cells), 5), np.float32)
            _measure(original, cleaned, self._cell, self._factor, self._state[channel], own)
            cells[:, channel % self._groups] += own
        self._state[np.abs(self._state) < 1e-20] = 0  # subnormal numbers are slow
        self._cells.frombytes(cells.tobytes())

    def cells(self) -> Floats:
        """`(cells, channels, 5)` powers, 0 in what is kept. More than two channels count as one."""
        cells = np.array(self._cells, np.float32).reshape(-1, self._groups, 5)
        for kept in slices(self.keep, 1 / self.cell_seconds):
            cells[kept] = 0
        return cells

    def power(self) -> Floats:
        return self.cells().sum(axis=1)

    def finish(self) -> Audited:
        self.measure()
        power = self.power()
        power = power[power[:, ORIGINAL] > 0]  # digital silence is no pause
        is_enough = len(power) >= _LEAST_SECONDS * CELLS_PER_SECOND
        before, after = _snrs(power) if is_enough else (None, None)
        lost = _runs(_is_drowned(self.cells())) * self.cell_seconds
        clipped = self._clipped / max(self._samples * self.channels, 1)
        seconds = self._samples / self.rate
        return Audited(before, after, tuple(map(tuple, lost.tolist())), clipped, seconds)


def speech_and_noise(power: Floats) -> tuple[Doubles, Doubles, float]:
    """In each of `(cells, 5)` of the original, and the share of the noise's power that is left.

    The noise is what was removed, less echo, and made up for what the pauses show was left of it.
    """
    original, cleaned, removed = power[:, :3].T
    is_heard = original > 0
    left = float(np.quantile(cleaned[is_heard] / original[is_heard], 0.02))
    if left < 0.7:
        noise = _less_echo(removed, cleaned) / (1 - np.sqrt(left)) ** 2
    else:  # too little was removed to tell by
        noise = np.full_like(original, np.quantile(original[is_heard], 0.02))
    noise = np.minimum(noise, original, dtype=np.float64)
    speech = np.maximum(original - noise, cleaned - left * noise)
    return (
        np.where(noise < original / 2, speech, np.maximum(cleaned - left * noise, 0)),
        noise,
        left,
    )


def _less_echo(removed: Floats, cleaned: Floats) -> Floats:
    """Without what rises and dies away with the voice: its echo, and any of the voice itself."""
    trail = np.convolve(cleaned, _DECAY)[: len(cleaned)]
    floor = np.minimum(_sliding_rank(removed, 3 * _WINDOW, 2) * 1.5, removed)
    is_loud = trail > np.quantile(trail, 0.85)
    share = np.median((removed - floor)[is_loud] / trail[is_loud]) if is_loud.any() else 0
    return np.maximum(removed - 3 * share * trail, floor)


def drowning(original: Floats, cleaned: Floats, rate: int) -> float:
    """A score for a short stretch: the higher, the likelier that speech was lost in it."""
    audit = Audit(rate, original.shape[1])
    audit.add(original, cleaned)
    audit.measure()
    return float(_noise_floor(audit.cells()[..., REMOVED_IN_BAND]).max(axis=1).sum())


def _noise_floor(removed: Floats) -> Floats:
    """What was steadily removed around each cell."""
    return _sliding_rank(removed, _WINDOW, _WINDOW // 4)


def _sliding_rank(values: Floats, size: int, rank: int) -> Floats:
    """The value with `rank` lower ones among the `size` rows around each."""
    padding = [(size // 2,) * 2] + [(0, 0)] * (values.ndim - 1)
    windows = sliding_window_view(np.pad(values, padding, "symmetric"), size, axis=0)
    parts = np.array_split(windows, len(windows) // 4096 + 1)
    return np.concatenate([np.sort(part)[..., rank].copy() for part in parts])


def _snrs(power: Floats) -> tuple[float, float]:
    speech, noise, left = speech_and_noise(power)
    ratios = np.array([1, 1 / max(left, 1e-12)]) * (speech.sum() + 1e-300) / (noise.sum() + 1e-300)
    before, after = (10 * np.log10(ratios + 1e-30)).clip(-_MOST_DB, _MOST_DB).round(2).tolist()
    return before, after


def _is_drowned(cells: Floats) -> NDArray[np.bool_]:
    """Where the noise stayed louder than the talker is wherever they can be heard."""
    if not len(cells):
        return np.zeros(0, bool)
    cleaned = cells[..., CLEANED_IN_BAND]
    removed = np.stack([*map(_less_echo, cells[..., REMOVED_IN_BAND].T, cleaned.T)], axis=1)
    floor = _noise_floor(removed)
    levels = np.array([_talker_level(*pair) for pair in zip(cleaned.T, floor.T, strict=True)])
    # A channel with no voice of its own, such as an unused input, is judged by the other's.
    levels = np.where(levels > 0, levels, levels.max() or np.quantile(cleaned, 0.9, axis=0))
    is_drowned = floor > _DROWNS * np.maximum(levels, cleaned)
    # Or next to nothing is left of a sound that came and went as loudly as the talker does.
    bursts = _sliding_rank(removed, _WINDOW, 3 * _WINDOW // 4) - floor
    is_erased = (bursts > levels / 2) & (_sliding_rank(cleaned, _WINDOW, -2) < levels / 10)
    return (is_drowned | is_erased).any(axis=1)


def _talker_level(cleaned: Floats, floor: Floats) -> float:
    """The mean power of the speech that stands clear of the noise; 0 if next to none does."""
    clear = cleaned[cleaned > floor / 2]
    if len(clear) < min(CELLS_PER_SECOND, len(cleaned) / 5):
        return 0
    return float(clear[clear >= np.quantile(clear, 0.95) / 100].mean())


def _runs(is_marked: NDArray[np.bool_]) -> NDArray[np.int64]:
    """`(runs, 2)`: where the long runs start and stop, with short gaps closed."""
    edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False))
    is_gap = np.repeat(edges[2::2] - edges[1:-1:2] >= _LEAST_GAP, 2)
    runs = np.concatenate([edges[:1], edges[1:-1][is_gap], edges[1:][-1:]]).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= _LEAST_LOST]


@kernel
def _measure(
    original: Floats, cleaned: Floats, cell: int, factor: int, state: Floats, cells: Floats
) -> None:
    for at in range(len(cells)):
        before, after = original[at * cell : (at + 1) * cell], cleaned[at * cell : (at + 1) * cell]
        # A DC offset is neither speech nor noise.
        offset_before = offset_after = 0.0
        for n in range(len(before)):
            offset_before, offset_after = offset_before + before[n], offset_after + after[n]
        offset_before, offset_after = offset_before / f32(cell), offset_after / f32(cell)
        whole = kept = removed = 0.0
        for n in range(len(before)):
            x, y = before[n] - offset_before, after[n] - offset_after
            whole, kept, removed = whole + x * x, kept + y * y, removed + (x - y) * (x - y)
        cells[at, ORIGINAL], cells[at, CLEANED] = whole / cell, kept / cell
        cells[at, REMOVED] = removed / cell

        # Means of `factor` samples are the low pass, and two first-order filters the high pass.
        (y1, y2), (r1, r2) = state[0], state[1]
        kept = removed = 0.0
        for start in range(0, cell, factor):
            x = y = 0.0
            for n in range(start, start + factor):
                x, y = x + before[n], y + after[n]
            high_y, high_r = y - y1, x - y - r1
            y1, r1 = y - _BAND_POLE * high_y, x - y - _BAND_POLE * high_r
            band_y, band_r = high_y - y2, high_r - r2
            y2, r2 = high_y - _BAND_POLE * band_y, high_r - _BAND_POLE * band_r
            kept, removed = kept + band_y * band_y, removed + band_r * band_r
        state[0, 0], state[0, 1], state[1, 0], state[1, 1] = y1, y2, r1, r2
        cells[at, CLEANED_IN_BAND] = kept / (cell * factor)
        cells[at, REMOVED_IN_BAND] = removed / (cell * factor)
