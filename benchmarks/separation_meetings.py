"""Counting, turns and one talker: `python -m benchmarks.separation_meetings DATA`."""

import argparse
import functools
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import butter, sosfiltfilt

import unhiss
from benchmarks import scenes
from benchmarks.scenes import RATE
from benchmarks.separation import Separate, peer, sdr_gain
from unhiss.dsp.samples import Floats
from unhiss.measures.ratios import si_sdr
from unhiss.separation import Turn, find_turns

COLLAR = 0.25  # on either side of a boundary, as NIST's md-eval takes it


def fastmnmf2(talkers: int) -> Separate:
    """It is told how many there are."""
    return functools.partial(peer, "fastmnmf2", 2048, talkers=talkers)


def diarisation_error(wanted: list[Turn], found: list[Turn]) -> tuple[float, float]:
    """The seconds missed, added or given to the wrong talker, and those spoken. Overlaps count."""
    times = np.arange(0.005, max(turn.stop for turn in wanted + found), 0.01)
    boundaries = [edge for turn in wanted for edge in turn[1:]]
    times = times[np.abs(times[:, None] - boundaries).min(axis=1) > COLLAR]
    truth, guess = np.zeros((2, 1 + max(turn.talker for turn in wanted + found), len(times)))
    for speaks, turns in ((truth, wanted), (guess, found)):
        for talker, start, stop in turns:
            speaks[talker, (times >= start) & (times < stop)] = 1
    shared = truth @ guess.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return 0.01 * (np.maximum(truth.sum(0), guess.sum(0)).sum() - right), 0.01 * truth.sum()


def print_meetings(data: Path, rooms: int, peer_rooms: int) -> None:
    rows, fours = defaultdict(list), []
    for number in range(rooms):
        for count, (mixture, images, turns) in enumerate(scenes.meetings(data, number), 1):
            found = unhiss.separate(mixture, RATE)
            errors = diarisation_error(turns, find_turns(found, RATE))
            rows[count].append((found.shape[1] == count, sdr_gain(images, mixture, found), *errors))
        fours.append((mixture, images))
    print("| Talkers in turns | Counted right | SDR gain | Diarisation error |\n|---|---|---|---|")
    for name, scores in [*rows.items(), ("all", np.concatenate(list(rows.values())))]:
        right, gain, wrong, spoken = np.sum(scores, axis=0)
        counted, error = f"{right:.0f} of {len(scores)}", f"{100 * wrong / spoken:.1f} %"
        print(f"| {name} | {counted} | {gain / len(scores):.1f} | {error} |", flush=True)
    if peer_rooms:
        print_beside_peer(fours[:peer_rooms])


def print_beside_peer(fours: list[tuple[Floats, Floats]]) -> None:
    """One run each, by the processor's time. The peer does no denoising."""
    systems = {
        "unhiss": functools.partial(unhiss.separate, rate=RATE),
        "unhiss, denoise=None": functools.partial(unhiss.separate, rate=RATE, denoise=None),
        "FastMNMF2": fastmnmf2(4),
    }
    seconds = sum(len(mixture) for mixture, _ in fours) / RATE
    print(f"\n| Four talkers, {len(fours)} rooms | SDR gain | Times real time |\n|---|---|---|")
    for name, separate in systems.items():
        start = time.process_time()
        results = [separate(mixture) for mixture, _ in fours]
        speed = seconds / (time.process_time() - start)
        gains = [sdr_gain(images, x, y) for (x, images), y in zip(fours, results, strict=True)]
        print(f"| {name} | {np.mean(gains):.1f} | {speed:.1f} |", flush=True)


def print_sisec(data: Path, with_peer: bool) -> None:
    (images,) = scenes.sisec(data, 3)
    mixture = images.sum(axis=0)
    found = unhiss.separate(mixture, RATE)
    gain = sdr_gain(images, mixture, found)
    print(f"\nSiSEC, three at once: {found.shape[1]} found, {gain:.1f} dB")
    if with_peer:
        print(f"FastMNMF2: {sdr_gain(images, mixture, fastmnmf2(3)(mixture)):.1f} dB")
    # These recordings hold the room's rumble, which an enhancer is marked down for removing.
    high_pass = functools.partial(
        sosfiltfilt, butter(8, 100, "high", fs=RATE, output="sos"), axis=0
    )
    for image in images:
        found = unhiss.separate(image, RATE)
        whole, voice = _si_sdr(image, found), _si_sdr(high_pass(image), high_pass(found))
        print(f"One alone: {found.shape[1]} found, {whole:.1f} dB SI-SDR; {voice:.1f} above 100 Hz")


def print_circle(data: Path, rooms: int) -> None:
    rows = defaultdict(list)
    for number in range(rooms):
        for kind, (mixture, (image,), _) in scenes.circle(data, number).items():
            found = unhiss.separate(mixture, RATE)
            one = unhiss.enhance(mixture[:, :1], RATE, dereverb=False)
            rows[kind].append((found.shape[1] == 1, _si_sdr(image, found) - _si_sdr(image, one)))
    print("\n| One talker, six microphones | Counted right | SI-SDR over enhance | Least |")
    print("|---|---|---|---|")
    for name, scores in [*rows.items(), ("all", np.concatenate(list(rows.values())))]:
        right, lead = np.transpose(scores)
        print(
            f"| {name} | {right.sum():.0f} of {len(lead)} | {lead.mean():.1f} | {lead.min():.1f} |"
        )


def _si_sdr(image: Floats, found: Floats) -> float:
    return si_sdr(image[:, 0].astype(float), found[:, 0].astype(float))


def main() -> None:
    parser = argparse.ArgumentParser(f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument(
        "--rooms", type=int, default=12, help="for meetings; a third for the circle"
    )
    parser.add_argument("--peer-rooms", type=int, default=2, help="FastMNMF2 is slow")
    arguments = parser.parse_args()
    print_meetings(arguments.data, arguments.rooms, arguments.peer_rooms)
    print_sisec(arguments.data, arguments.peer_rooms > 0)
    print_circle(arguments.data, arguments.rooms // 3)


if __name__ == "__main__":
    main()
