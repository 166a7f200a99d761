"""The power of the original, the cleaned and the removed sound, in each tenth of a second."""

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats

CELLS_PER_SECOND = 10
POWERS = 5
ORIGINAL, CLEANED, REMOVED, CLEANED_IN_BAND, REMOVED_IN_BAND = range(POWERS)

BAND_RATE, _BAND_POLE = 4000, f32(0.75)  # from 250 Hz to about 1.8 kHz, where most of a voice is


@kernel
def measure_cells(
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
