"""Kernels on all cores. Bins are independent, so the number of cores never changes a result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from unhiss.cores import usable_cores
from unhiss.dsp.samples import Floats

_LEAST_SHARE = 400_000  # numbers; fewer are done sooner than a thread starts


def over_bins(work: Callable[..., None], spectra: Floats, *arguments: Any, band: int = 1) -> None:
    """Call `work(first, stop, spectra, *arguments)` on ranges of bins that split no band."""
    bins, bands = len(spectra), -(-len(spectra) // band)
    threads = min(usable_cores(), spectra.size // _LEAST_SHARE, bands)
    if threads < 2:
        return work(0, bins, spectra, *arguments)
    edges = [min(bands * share // threads * band, bins) for share in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:  # one that was kept would hang after a fork
        list(pool.map(lambda first, stop: work(first, stop, spectra, *arguments), edges, edges[1:]))
