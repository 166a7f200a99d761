"""Where the noise was so loud that speech may have gone with it."""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.runs import run_edges
from unhiss.dsp.samples import Floats
from unhiss.production.audit.cells import CELLS_PER_SECOND, CLEANED_IN_BAND, REMOVED_IN_BAND
from unhiss.production.audit.noise import WINDOW, less_echo, sliding_rank

_DROWNS = 10 ** (1 / 10)  # the floor of the noise over the talker's level
_LEAST_LOST, _LEAST_GAP = 2 * CELLS_PER_SECOND, 2 * CELLS_PER_SECOND


def lost_cells(cells: Floats) -> NDArray[np.int64]:
    """`(runs, 2)`: where each such stretch starts and stops."""
    return _runs(_is_drowned(cells))


def noise_floor(removed: Floats) -> Floats:
    """What was steadily removed around each cell."""
    return sliding_rank(removed, WINDOW, WINDOW // 4)


def _is_drowned(cells: Floats) -> NDArray[np.bool_]:
    """Where the noise stayed louder than the talker is wherever they can be heard."""
    if not len(cells):
        return np.zeros(0, bool)
    cleaned = cells[..., CLEANED_IN_BAND]
    removed = np.stack([*map(less_echo, cells[..., REMOVED_IN_BAND].T, cleaned.T)], axis=1)
    floor = noise_floor(removed)
    levels = np.array([_talker_level(*pair) for pair in zip(cleaned.T, floor.T, strict=True)])
    # A channel with no voice of its own, such as an unused input, is judged by the other's.
    levels = np.where(levels > 0, levels, levels.max() or np.quantile(cleaned, 0.9, axis=0))
    is_drowned = floor > _DROWNS * np.maximum(levels, cleaned)
    # Or next to nothing is left of a sound that came and went as loudly as the talker does.
    bursts = sliding_rank(removed, WINDOW, 3 * WINDOW // 4) - floor
    is_erased = (bursts > levels / 2) & (sliding_rank(cleaned, WINDOW, -2) < levels / 10)
    return (is_drowned | is_erased).any(axis=1)


def _talker_level(cleaned: Floats, floor: Floats) -> float:
    """The mean power of the speech that stands clear of the noise; 0 if next to none does."""
    clear = cleaned[cleaned > floor / 2]
    if len(clear) < min(CELLS_PER_SECOND, len(cleaned) / 5):
        return 0
    return float(clear[clear >= np.quantile(clear, 0.95) / 100].mean())


def _runs(is_marked: NDArray[np.bool_]) -> NDArray[np.int64]:
    """`(runs, 2)`: where the long runs start and stop, with short gaps closed."""
    edges = run_edges(is_marked)
    is_gap = np.repeat(edges[2::2] - edges[1:-1:2] >= _LEAST_GAP, 2)
    runs = np.concatenate([edges[:1], edges[1:-1][is_gap], edges[1:][-1:]]).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= _LEAST_LOST]
