"""How `unhiss enhance` scales: with cores, with the number of files, and with length.

    python -m benchmarks.corpus [folder] [long] [count] [memory]

It times the whole command by the clock, so it needs Linux and two cores with nothing else to do.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unhiss.audio import Writer, read, resample

CLIP = Path(__file__).parents[1] / "tests/clips/austen_1.flac"
RATE = 16_000
LONG_FILES = [
    ("wav", 16_000, 1),
    ("flac", 16_000, 1),
    ("mp3", 16_000, 1),
    ("flac", 48_000, 2),
    ("mp3", 44_100, 2),
    ("m4a", 48_000, 1),
    ("opus", 48_000, 1),
]
_FILES_A_FOLDER = 500


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peaks of the command and its workers, added up

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def record(path: Path, seconds: float, rate: int = RATE, channels: int = 1) -> Path:
    """16-bit speech, looped, in white noise that never repeats."""
    voice, rng = resample(*read(CLIP), rate)[:, None], np.random.default_rng(0)
    voice, length = voice * (0.05 / voice.std()), round(seconds * rate)
    with Writer(path, rate, channels, dtype=np.int16) as writer:
        for start in range(0, length, len(voice)):
            noise = 0.015 * rng.standard_normal((len(voice), channels), np.float32)
            writer.write((voice + noise)[: length - start])
    return path


def corpus(folder: Path, count: int, seconds: float) -> Path:
    one = record(folder.with_suffix(".wav"), seconds)
    for number in range(count):
        path = folder / str(number // _FILES_A_FOLDER) / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(one, path)
    return folder


def enhance(source: Path, cores: int, *, keep: bool = False) -> Cost:
    """Run the command with no options, on the first `cores` of those that we may use."""
    allowed, output = sorted(os.sched_getaffinity(0))[:cores], source.parent / "out"
    output.mkdir(exist_ok=True)
    start, peaks = time.perf_counter(), {}
    process = subprocess.Popen(
        [sys.executable, "-m", "unhiss", "enhance", source, "-o", output],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    errors = None
    while errors is None:
        with suppress(OSError):  # a process may end while it is looked at
            peaks.update(_peak_megabytes(process.pid))
        with suppress(subprocess.TimeoutExpired):
            errors = process.communicate(timeout=0.1)[1]
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(errors.decode())
    if not keep:
        shutil.rmtree(output)
    return Cost(seconds, sum(peaks.values()))


def _peak_megabytes(pid: int) -> Iterator[tuple[int, float]]:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            yield pid, int(line.split()[1]) / 1024
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield from _peak_megabytes(int(child))


def compare_cores(label: str, source: Path) -> None:
    one, two = enhance(source, 1), enhance(source, 2)
    print(f"{label}: one core {one}; two {two}; {one.seconds / two.seconds:.2f} times as fast")


def compare_sizes(label: str, small: Cost, large: Cost) -> None:
    print(
        f"{label}: {small} and {large}; {large.seconds / small.seconds:.1f} times the time, "
        f"{large.megabytes / small.megabytes:.2f} times the memory"
    )


def folder(here: Path, sizes: argparse.Namespace) -> None:
    files = corpus(here / "in", sizes.folder_files, 10)
    compare_cores(f"{sizes.folder_files} files of 10 s", files)


def long(here: Path, sizes: argparse.Namespace) -> None:
    for kind, rate, channels in LONG_FILES:
        source = record(here / f"in.{kind}", 60 * sizes.long_minutes, rate, channels)
        compare_cores(f"{sizes.long_minutes:g} min of {kind}, {rate} Hz × {channels}", source)


def count(here: Path, sizes: argparse.Namespace) -> None:
    few, many = (corpus(here / f"in{n}", n, 2) for n in (sizes.many_files // 10, sizes.many_files))
    label = f"{sizes.many_files // 10} and {sizes.many_files} files of 2 s"
    compare_sizes(label, enhance(few, 2), enhance(many, 2, keep=True))
    print(f"{sizes.many_files} files again, all skipped: {enhance(many, 2)}")


def memory(here: Path, sizes: argparse.Namespace) -> None:
    short, long = (enhance(record(here / "in.wav", s * sizes.hours), 2) for s in (60, 3600))
    compare_sizes(f"{sizes.hours:g} min and {sizes.hours:g} h", short, long)


def main() -> None:
    parts = {part.__name__: part for part in (folder, long, count, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default, all")
    parser.add_argument("--folder-files", type=int, default=1500)
    parser.add_argument("--long-minutes", type=float, default=30)
    parser.add_argument("--many-files", type=int, default=10_000)
    parser.add_argument("--hours", type=float, default=10, help="against as many minutes")
    sizes = parser.parse_args()
    if unknown := set(sizes.parts) - set(parts):
        parser.error(f"no part is named {unknown.pop()}")
    if len(os.sched_getaffinity(0)) < 2:
        print("Only one core may be used, so the runs on two are on one as well.")
    for name in sizes.parts or parts:
        with tempfile.TemporaryDirectory() as here:
            enhance(record(Path(here, "warm.wav"), 1), 1)  # compiles, and fills the disk cache
            parts[name](Path(here), sizes)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
