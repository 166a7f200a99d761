"""FFmpeg's meter, as the judge of loudness."""

from fractions import Fraction

import av
import numpy as np
import soxr


def lufs(samples, rate, layout=None):
    planes = np.ascontiguousarray(samples.reshape(len(samples), -1).T, np.float32)
    layout = layout or av.AudioLayout(f"{len(planes)}c").name
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(None, rate, "fltp", layout, time_base=Fraction(1, rate)),
        graph.add("ebur128", metadata="1"),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
    frame.sample_rate, frame.pts = rate, 0
    graph.push(frame)
    graph.push(None)
    tenths = [graph.pull() for _ in range(len(samples) // (rate // 10))]
    return float(tenths[-1].metadata["lavfi.r128.I"])


def true_peak_db(samples, rate):
    return 20 * np.log10(np.abs(soxr.resample(samples, rate, 8 * rate, "VHQ")).max())
