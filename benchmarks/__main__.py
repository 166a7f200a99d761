"""Quality and speed of enhancement: `python -m benchmarks DATA [NAME...]`."""

import argparse
from pathlib import Path

from benchmarks import peers, quality, speed

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds eval/")
parser.add_argument("names", nargs="*", help="methods and peers; by default the chief ones")
parser.add_argument("--only", choices=["quality", "harm", "speed"], help="print one table")
arguments = parser.parse_args()

denoisers = {}
for name in arguments.names or ["auto", "classic", *peers.PEERS]:
    try:
        denoisers[name] = peers.load(name)
    except ImportError:
        print(f"{name} is not installed; see benchmarks/requirements.txt.")
sets = {name: quality.pairs(arguments.data, name) for name in quality.SETS}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


if arguments.only in (None, "quality"):
    header("PESQ / STOI / SI-SDR", *sets)
    for name, denoise in denoisers.items():
        if name != "bare-stft":
            row(name, *(quality.mean_scores(denoise, recordings) for recordings in sets.values()))

if arguments.only in (None, "harm"):
    header("dB", *(f"clean {name}" for name in sets), "pauses lose", "fricatives lose")
    for name, denoise in denoisers.items():
        if name not in peers.PEERS:
            kept = [quality.clean_si_sdr(denoise, recordings) for recordings in sets.values()]
            figures = (*kept, *quality.treble_losses(denoise, arguments.data))
            row(name, *(f"{figure:.1f}" for figure in figures))

if arguments.only in (None, "speed"):
    header("Times real time", "16 kHz", "48 kHz")
    denoisers.pop("none", None)
    columns = [
        speed.times_real_time(denoisers, speed.recording(arguments.data, rate), rate)
        for rate in (16_000, 48_000)
    ]
    for name in denoisers:
        row(name, *(f"{column[name]:.0f}" for column in columns))
