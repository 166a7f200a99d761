"""Rebuilding clipped peaks with FFmpeg's `adeclip`, which interpolates by autoregression."""

import functools
from fractions import Fraction

import numpy as np

from unhiss.dsp.processors import Cuts, Processor
from unhiss.dsp.samples import Floats
from unhiss.production.clipping import clipped_places
from unhiss.production.plumbing import in_pieces

_CUTS = (8, 0.25, 0.25, 0.01)  # the fields of `Cuts`, in seconds
_CONTEXT_SECONDS = 0.06  # a little over the filter's window
# With these, any two samples at full scale in a window are clipped, and nothing else is.
_OPTIONS = {"threshold": "1", "hsize": "9999", "method": "save"}
_TALLEST = 8  # times the rail: an interpolation that goes further has run away


def declipper(rate: int, channels: int, jobs: int) -> Processor:
    """Changes only the samples that are clipped."""
    cuts = Cuts(*(round(seconds * rate) for seconds in _CUTS))
    return in_pieces(functools.partial(mend, rate=rate), cuts, channels, jobs)


def mend(samples: Floats, rate: int) -> None:
    """A piece of one channel, in place."""
    clipped, low, high = clipped_places(samples)
    if not len(clipped):
        return
    # The filter looks for clipping at ±1, and is slow, so it hears only what is near some.
    low, high = max(low, 1.01 * float(samples.min())), min(high, 1.01 * float(samples.max()))
    middle, half = (high + low) / 2, (high - low) / 2
    context = round(_CONTEXT_SECONDS * rate)
    for run in np.split(clipped, np.flatnonzero(np.diff(clipped) > 2 * context) + 1):
        start = max(run[0] - context, 0)
        scaled = np.clip((samples[start : run[-1] + context] - middle) / half, -0.999, 0.999)
        scaled[run - start] = side = np.sign(scaled[run - start])
        heights = np.nan_to_num(side * _adeclip(scaled, rate, context)[run - start])
        mended = middle + half * side * np.minimum(heights, _TALLEST)
        samples[run] = side * np.maximum(side * mended, side * samples[run])


def _adeclip(samples: Floats, rate: int, padding: int) -> Floats:
    import av

    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(None, rate, "dblp", "mono", time_base=Fraction(1, rate)),
        graph.add("adeclip", **_OPTIONS),
        graph.add("abuffersink"),
    ).configure()
    padded = np.pad(samples.astype(np.float64), (0, padding))
    frame = av.AudioFrame.from_ndarray(padded[None], "dblp", "mono")
    frame.sample_rate, frame.pts = rate, 0
    graph.push(frame)
    graph.push(None)
    parts: list[Floats] = []
    while sum(len(part) for part in parts) < len(samples):
        parts.append(graph.pull().to_ndarray()[0].astype(np.float32))
    return np.concatenate(parts)
