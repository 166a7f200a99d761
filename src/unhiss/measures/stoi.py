"""STOI (Taal et al. 2011) and extended STOI (Jensen & Taal 2016) from the `pystoi` package."""

import contextlib
import threading
from collections.abc import Collection, Iterator

import numpy as np

from unhiss.errors import AudioError, import_extra
from unhiss.measures.segments import segments
from unhiss.measures.signals import Signal

_MAX_SECONDS = 60  # pystoi takes a few megabytes for each second
_RANDOM_STATE = threading.Lock()


def stoi_scores(
    clean: Signal, processed: Signal, rate: int, keys: Collection[str]
) -> dict[str, float]:
    """Those of `stoi` and `estoi` that are in `keys`."""
    wanted = [key for key in ("stoi", "estoi") if key in keys]
    if not wanted:
        return {}
    pystoi = import_extra("pystoi.stoi", "score")
    scores, weights = [], []
    for *pair, weight in segments(clean, processed, rate, _MAX_SECONDS):
        x, y = (np.asarray(signal, dtype=np.float64) for signal in pair)
        if rate != pystoi.FS:  # with its own filter, which is part of the published figures
            x, y = (pystoi.utils.resample_oct(signal, pystoi.FS, rate) for signal in (x, y))
        hop = pystoi.N_FRAME // 2
        speech, _ = pystoi.utils.remove_silent_frames(x, x, pystoi.DYN_RANGE, pystoi.N_FRAME, hop)
        if len(speech) < (pystoi.N + 2) * hop:  # pystoi would answer 0.00001
            continue
        with _repeatable_dither():
            scores.append([pystoi.stoi(x, y, pystoi.FS, key == "estoi") for key in wanted])
        weights.append(weight)
    if not scores:
        raise AudioError(
            "the reference is too short for STOI, which needs 0.4 s of speech; "
            "give more, or choose other measures"
        )
    return dict(zip(wanted, np.average(scores, axis=0, weights=weights), strict=True))


@contextlib.contextmanager
def _repeatable_dither() -> Iterator[None]:
    """pystoi draws from NumPy's global generator: fix its draws, and leave the caller's alone."""
    with _RANDOM_STATE:
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(0)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
