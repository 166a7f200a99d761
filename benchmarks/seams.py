"""Whether pieces leave a seam: `python -m benchmarks.seams`."""

import numpy as np

import unhiss
from benchmarks.corpus import CLIP

_CLIP_SECONDS, _PASSES = 10, 60


def spread_db(method: str) -> float:
    """Of the SI-SDR of each pass after the first, through a noisy clip that is looped."""
    voice, rate = unhiss.read(CLIP)
    clean = np.resize(voice, _CLIP_SECONDS * rate)
    noisy = unhiss.mix(clean, np.random.default_rng(0).standard_normal(len(clean)), 10)
    passes = unhiss.enhance(np.tile(noisy, _PASSES), rate, method=method).reshape(_PASSES, -1)
    scores = [unhiss.score(clean, one, rate, measures="si_sdr", align=False) for one in passes[1:]]
    return np.ptp([one["si_sdr"] for one in scores])


if __name__ == "__main__":
    for name in ("auto", "classic"):
        print(f"{name}: {spread_db(name):.2f} dB")
