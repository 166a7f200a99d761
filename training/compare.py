"""Weights, methods and peers on held-out mixtures, run as users run them.

    python -m training.compare CORPUS CACHE auto:runs/a/weights.npz auto live deepfilternet

It needs the judges of `benchmarks/requirements.txt`.
"""

import argparse
from pathlib import Path

import numpy as np

import unhiss
from benchmarks import peers
from benchmarks.judges import RATE, opinion
from training import noises
from training.corpus import KINDS, Corpus, load_corpus, split
from training.studio import Library, Studio, excerpt
from unhiss.dsp.samples import Floats

_LEVEL, _SAMPLES = 0.05, 122_880  # DNSMOS depends on the level


def plain_mixtures(corpus: Corpus, count: int) -> list[tuple[Floats, Floats]]:
    """Clean and noisy, at 0 to 15 dB. The voices are as they were recorded: the judges mark down
    the colouring that training adds, which no denoiser takes out."""
    rng, library = np.random.default_rng(0), Library(corpus)
    talkers = [r for r in corpus["speech"] if r.seconds > 6 and r.pause_depth_db > 38]
    pairs = []
    for number in range(count):
        talker, studio = talkers[rng.integers(len(talkers))], Studio(library, rng, RATE, _SAMPLES)
        start = rng.integers(max(len(talker.samples[RATE]) - _SAMPLES, 1))
        clean = _LEVEL * excerpt(talker, RATE, start, _SAMPLES)
        make = [noises.ambience, noises.noise, noises.babble, noises.ambience, noises.events]
        noise = studio.waveform(make[number % len(make)](studio))
        pairs.append((clean, unhiss.mix(clean, noise, 15 * number / count)))
    return pairs


def scores(denoise: peers.Denoiser, pairs: list[tuple[Floats, Floats]]) -> str:
    outputs = [denoise(noisy, RATE) for _, noisy in pairs]
    measures = ["pesq", "stoi", "si_sdr"]
    rows = [
        list(unhiss.score(clean, output, RATE, measures=measures, align=False).values())
        for (clean, _), output in zip(pairs, outputs, strict=True)
    ]
    heard = opinion((output, RATE) for output in outputs)
    return (
        f"{heard} (speech {heard.speech:.2f}, background {heard.background:.2f}), "
        + "{:.2f} / {:.3f} / {:.1f}".format(*np.mean(rows, axis=0))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="as training.gather lays it out")
    parser.add_argument("cache", type=Path, help="the decoded corpus, as a run keeps it")
    parser.add_argument("names", nargs="+")
    parser.add_argument("--scenes", type=int, default=30)
    arguments = parser.parse_args()
    corpus = load_corpus({kind: [arguments.corpus / kind] for kind in KINDS}, arguments.cache)
    pairs = plain_mixtures(split(corpus)[1], arguments.scenes)
    print("DNSMOS / Distill-MOS, PESQ / STOI / SI-SDR")
    for name in arguments.names:
        print(f"{name}: {scores(peers.load(name), pairs)}", flush=True)


if __name__ == "__main__":
    main()
