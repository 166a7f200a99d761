"""Weights, methods and peers on held-out scenes, run as users run them.

    python -m training.compare CORPUS CACHE runs/a/weights.npz auto deepfilternet

It needs the judges of `benchmarks/requirements.txt`.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

import unhiss
from benchmarks import peers
from benchmarks.judges import opinion
from training.corpus import KINDS, load_corpus, split
from training.scenes import Scene, SceneMaker
from training.studio import rms

_LEVEL = 0.05  # DNSMOS depends on the level


def denoiser(name: str) -> peers.Denoiser:
    if not name.endswith(".npz"):
        return peers.load(name)
    method = unhiss.configure("auto", {"prior.model": name})
    return functools.partial(unhiss.enhance, method=method)


def held_out_scenes(maker: SceneMaker, count: int) -> list[Scene]:
    """Ordinary talk at 0 to 15 dB, a fifth of it in rooms."""
    return [
        maker.scene("talk" if n % 5 else "room", 16_000, 4, 15 * n / count, keeps_room=False)
        for n in range(count)
    ]


def scores(denoise: peers.Denoiser, scenes: list[Scene]) -> str:
    outputs, rows = [], []
    for scene in scenes:
        output = denoise(scene.noisy * np.float32(_LEVEL / rms(scene.noisy)), scene.rate)
        outputs.append((output, scene.rate))
        measures = ["pesq", "stoi", "si_sdr"]
        found = unhiss.score(scene.clean, output, scene.rate, measures=measures, align=False)
        rows.append(list(found.values()))
    heard = opinion(outputs)
    return (
        f"{heard} (speech {heard.speech:.2f}, background {heard.background:.2f}), "
        + "{:.2f} / {:.3f} / {:.1f}".format(*np.mean(rows, axis=0))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as training.gather lays it out")
    parser.add_argument("cache", type=Path, help="the decoded corpus, as a run keeps it")
    parser.add_argument("names", nargs="+")
    parser.add_argument("--scenes", type=int, default=40)
    arguments = parser.parse_args()
    corpus = load_corpus({kind: [arguments.corpus / kind] for kind in KINDS}, arguments.cache)
    maker = SceneMaker(split(corpus)[1], np.random.default_rng(0))
    scenes = held_out_scenes(maker, arguments.scenes)
    print("DNSMOS / Distill-MOS, PESQ / STOI / SI-SDR")
    for name in arguments.names:
        print(f"{name}: {scores(denoiser(name), scenes)}", flush=True)


if __name__ == "__main__":
    main()
