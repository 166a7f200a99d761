"""Error, coverage and speed of the SNR estimators: `python -m benchmarks.snr DATA [METHOD...]`."""

import argparse
import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import unhiss
from benchmarks import speed
from unhiss.audio import resample
from unhiss.dsp.samples import Floats
from unhiss.snr import METHODS
from unhiss.studies.blind_snr.jobs import pairs, read_pair

Case = tuple[Floats, int, float]  # noisy speech, its rate and its true SNR

_CLIPPED_SHARE = 0.03


def in_white_noise(folder: Path, rate: int) -> Iterator[Case]:
    """Each recording at every fourth SNR, so that together they cover 0 to 30 dB."""
    rng = np.random.default_rng(0)
    for number, path in enumerate(sorted(folder.glob("*.flac"))):
        clean = resample(*unhiss.read(path), rate)
        clean -= clean.mean()
        for snr_db in range(number % 4, 31, 4):
            yield unhiss.mix(clean, rng.standard_normal(len(clean)), snr_db), rate, snr_db


def clipped(cases: list[Case]) -> Iterator[Case]:
    for noisy, rate, truth in cases:
        limit = np.quantile(np.abs(noisy), 1 - _CLIPPED_SHARE)
        yield np.clip(noisy, -limit, limit), rate, truth


def summary(cases: list[Case], method: str) -> str:
    found = [unhiss.estimate_snr(noisy, rate, method=method) for noisy, rate, _ in cases]
    db, low, high = np.transpose([(one.db, one.low, one.high) for one in found])
    truths = np.array([truth for _, _, truth in cases])
    held = np.mean((low <= truths) & (truths <= high))
    error, bias = np.abs(db - truths).mean(), np.mean(db - truths)
    return f"{error:.2f} ({bias:+.1f}) / {held:.0%} / {np.median(high - low):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.snr", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    data, methods = vars(parser.parse_args()).values()
    names = ("voicebank", "noizeus", "dns")
    sets = {name: [read_pair(*pair) for pair in pairs(data, f"eval/{name}")] for name in names}
    sets["voicebank, clipped"] = list(clipped(sets["voicebank"]))
    sets["talkers in white noise"] = list(in_white_noise(data / "eval/talkers", 16_000))
    for khz in (8, 16):
        cases = in_white_noise(data / "eval/dns/clean", 1000 * khz)
        sets[f"dns in white noise, {khz} kHz"] = list(cases)

    print("Mean absolute error (bias) in dB / truth in the interval / its median width in dB\n")
    print("| Set | Files |", " | ".join(methods), "|\n" + "|---" * (len(methods) + 2) + "|")
    for name, cases in sets.items():
        print("|", name, "|", len(cases), "|", " | ".join(summary(cases, m) for m in methods), "|")
    print("\n| Times real time | enhance |", " | ".join(methods), "|")
    print("|---" * (len(methods) + 2) + "|")
    calls = {"enhance": unhiss.enhance}
    calls |= {name: functools.partial(unhiss.estimate_snr, method=name) for name in methods}
    for khz in (16, 48):
        audio = speed.recording(data, 1000 * khz)
        figures = speed.times_real_time(calls, audio, 1000 * khz).values()
        print(f"| {khz} kHz |", " | ".join(f"{figure:.0f}" for figure in figures), "|")


if __name__ == "__main__":
    main()
