"""Separation beside pyroomacoustics: `python -m benchmarks.separation DATA [METHOD...]`."""

import argparse
import functools
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyroomacoustics as acoustics
from scipy.optimize import linear_sum_assignment

import unhiss
from benchmarks import scenes
from unhiss.dsp.samples import Floats
from unhiss.measures.bss_eval import sdr
from unhiss.studies.multistage2021.rooms import noise_for

Separate = Callable[[Floats], Floats]

SNRS = (35, 5)
TARGET_RT60S = (0.2, 0.3, 0.4)
OTHER_RT60S = (0.1, 0.6)


def peer(algorithm: str, size: int, mixture: Floats, talkers: int = 2) -> Floats:
    """30 iterations, on Hann frames that overlap by half."""
    np.random.seed(0)  # noqa: NPY002, for the start of ILRMA and FastMNMF2
    stft, hop, window = acoustics.transform.stft, size // 2, acoustics.hann(size)
    padded = np.pad(mixture / mixture.std(), ((0, size), (0, 0))).astype(float)
    spectra = stft.analysis(padded, size, hop, window)
    spectra = getattr(acoustics.bss, algorithm)(spectra, n_src=talkers, n_iter=30)
    found = stft.synthesis(spectra, size, hop, stft.compute_synthesis_window(window, hop))
    return found[size - hop :][: len(mixture)]


PEERS = {
    f"{algorithm} {size}": functools.partial(peer, algorithm, size)
    for algorithm in ("auxiva", "ilrma")
    for size in (2048, 4096, 8192)
}


def noisy(images: Floats, snr: float) -> Floats:
    mixture = images.sum(axis=0)
    return mixture + noise_for(mixture, snr, "white", np.random.default_rng(len(mixture)))


def gain(separate: Separate, images: Floats, snr: float) -> float:
    mixture = noisy(images, snr)
    return sdr_gain(images, mixture, separate(mixture))


def sdr_gain(images: Floats, mixture: Floats, found: Floats) -> float:
    """Over the first microphone: the mean of all talkers, under the best pairing.

    A wrong count is paid for: an extra output is thrown away, and a missing one is a copy.
    """
    references, outputs = (
        images[..., 0],
        np.resize(found.T, (max(len(images), found.shape[1]), len(found))),
    )
    scores = np.array([[sdr(reference, output) for output in outputs] for reference in references])
    after = scores[linear_sum_assignment(scores, maximize=True)].mean()
    return float(after - np.mean([sdr(reference, mixture[:, 0]) for reference in references]))


def speeds(systems: dict[str, Separate], mixtures: list[Floats]) -> dict[str, float]:
    """Times real time, by the processor's time. They take turns, and each has the best of two."""
    spent = dict.fromkeys(systems, 0.0)
    for mixture in mixtures:
        for name, separate in systems.items():
            spent[name] += min(_duration(separate, mixture) for _ in range(2))
    return {name: sum(map(len, mixtures)) / scenes.RATE / total for name, total in spent.items()}


def _duration(separate: Separate, mixture: Floats) -> float:
    start = time.process_time()
    separate(mixture)
    return time.process_time() - start


def print_gains(systems: dict[str, Separate], data: Path, cache: Path | None) -> None:
    sets = {f"{rt60} s": scenes.simulated(data, rt60) for rt60 in TARGET_RT60S}
    sets |= {"office": scenes.office(data), "sisec": scenes.sisec(data)}
    others = {f"{rt60} s": scenes.simulated(data, rt60) for rt60 in OTHER_RT60S}
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for snr in SNRS:
        header = [f"SDR gain at {snr} dB", "all", *sets, *others]
        header += [f"{100 * spacing:g} cm" for spacing in scenes.SPACINGS]
        print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for name, separate in systems.items():
            gains = known.get(f"{name} at {snr}") or {
                key: [gain(separate, images, snr) for images in group]
                for key, group in (sets if name in PEERS else sets | others).items()
            }
            if cache and name in PEERS:
                known[f"{name} at {snr}"] = gains
                cache.write_text(json.dumps(known))
            rooms = np.reshape([gains[f"{rt60} s"] for rt60 in TARGET_RT60S], (3, -1, 2))
            columns = [np.concatenate([gains[key] for key in sets])]
            columns += [*(gains.get(key) for key in sets | others), *rooms.swapaxes(0, 1)]
            cells = ("" if column is None else f"{np.mean(column):.1f}" for column in columns)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.separation", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument("methods", nargs="*", default=["auto"])
    parser.add_argument("--no-peers", action="store_true", help="leave pyroomacoustics out")
    parser.add_argument("--only", choices=["quality", "speed"], help="print one kind of table")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peer's gains")
    arguments = parser.parse_args()
    systems: dict[str, Separate] = {
        name: functools.partial(unhiss.separate, rate=scenes.RATE, method=name)
        for name in arguments.methods
    }
    peers: dict[str, Separate] = {} if arguments.no_peers else {**PEERS}
    if arguments.only != "speed":
        print_gains(systems | peers, arguments.data, arguments.cache)
    if arguments.only != "quality":
        mixtures = [noisy(images, 35) for images in scenes.office(arguments.data)]
        timed = ("auxiva 4096", "auxiva 8192", "ilrma 4096")
        systems |= {name: one for name, one in peers.items() if name in timed}
        print("\n| | Times real time |\n|---|---|")
        for name, speed in speeds(systems, mixtures).items():
            print(f"| {name} | {speed:.0f} |")


if __name__ == "__main__":
    main()
