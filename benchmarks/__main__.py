"""Quality and speed of enhancement: `python -m benchmarks DATA [NAME...]`."""

import argparse
import functools
import itertools
from pathlib import Path

import numpy as np

import unhiss
from benchmarks import peers, quality, speed, voices
from unhiss.audio import resample

Denoisers = dict[str, peers.Denoiser]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def judged(data: Path, denoisers: Denoisers) -> None:
    from benchmarks.judges import opinion

    sets = {name: quality.noisy_clips(data, name) for name in quality.JUDGED_SETS}
    header("DNSMOS / Distill-MOS", *sets)
    for name, denoise in denoisers.items():
        row(name, *(opinion((denoise(*clip), clip[1]) for clip in one) for one in sets.values()))


def scores(data: Path, denoisers: Denoisers) -> None:
    sets = {name: quality.pairs(data, name) for name in quality.SETS}
    header("PESQ / STOI / SI-SDR", *sets)
    for name, denoise in denoisers.items():
        row(name, *(quality.mean_scores(denoise, recordings) for recordings in sets.values()))


def rooms(data: Path, denoisers: Denoisers) -> None:
    from benchmarks.rooms import RATE, echoing_talkers

    scenes = echoing_talkers(data)
    header("PESQ / STOI / SI-SDR in rooms", "against the first 50 ms")
    for name, denoise in denoisers.items():
        row(name, quality.mean_scores(denoise, [(s.early, s.noisy, RATE) for s in scenes]))
    keeping = functools.partial(unhiss.enhance, dereverb=False)
    kept = quality.mean_scores(keeping, [(s.whole, s.noisy, RATE) for s in scenes])
    row("auto with dereverb=False, against the echoing speech", kept)


def harm(data: Path, denoisers: Denoisers) -> None:
    sets = {name: quality.pairs(data, name) for name in ("voicebank", "dns", "noizeus")}
    header("dB", *(f"clean {name}" for name in sets), "pauses lose", "fricatives lose")
    for name, denoise in denoisers.items():
        if name not in peers.PEERS:
            kept = [quality.clean_si_sdr(denoise, recordings) for recordings in sets.values()]
            row(name, *(f"{db:.1f}" for db in (*kept, *quality.treble_losses(denoise, data))))


def kept_voices(data: Path, denoisers: Denoisers) -> None:
    talkers = [unhiss.read(path)[0] for path in sorted((data / "eval/talkers").glob("*.flac"))[::4]]
    real = {
        f"recorded {path.stem}": resample(*unhiss.read(path), voices.RATE)
        for path in sorted((data / "eval/voices").glob("*.flac"))
    }
    losses: dict[str, list[list[float]]] = {}
    for pair in itertools.pairwise(talkers):
        for name, case in voices.cases(*pair, **real):
            rows = losses.setdefault(name.removesuffix(" after speech"), [])
            rows.append([case.loss_db(denoise) for denoise in denoisers.values()])
    header("The most dB lost", *denoisers)
    for name, rows in losses.items():
        row(name, *(f"{loss:.1f}" for loss in np.max(rows, axis=0)))
    notes = list(voices.steady_notes(talkers[0]))
    row(
        f"Steady notes, of {len(notes)}, that lose over 3 dB",
        *(sum(note.loss_db(denoise) > 3 for note in notes) for denoise in denoisers.values()),
    )
    row(
        "SI-SDR of two and three at once",
        *(quality.overlaps(d, talkers) for d in denoisers.values()),
    )


def times(data: Path, denoisers: Denoisers) -> None:
    header("Times real time", "16 kHz", "48 kHz")
    timed = {name: denoise for name, denoise in denoisers.items() if name != "none"}
    timed["bare STFT"] = peers.bare_stft()
    columns = [speed.times_real_time(timed, speed.recording(data, r), r) for r in (16_000, 48_000)]
    for name in timed:
        row(name, *(f"{column[name]:.0f}" for column in columns))


def main() -> None:
    tables = {
        "judges": judged,
        "quality": scores,
        "rooms": rooms,
        "harm": harm,
        "voices": kept_voices,
        "speed": times,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument(
        "names", nargs="*", help="methods, peers or live, with :WEIGHTS for other weights"
    )
    parser.add_argument("--only", choices=tables, action="append", help="print these tables alone")
    arguments = parser.parse_args()
    denoisers = {}
    for name in arguments.names or ["auto", "fast", "live", "classic", *peers.PEERS]:
        try:
            denoisers[name] = peers.load(name)
        except ImportError:
            print(f"{name} is not installed; see benchmarks/requirements.txt.")
    for name in arguments.only or tables:
        tables[name](arguments.data, denoisers)


if __name__ == "__main__":
    main()
