"""Talkers in rooms, as `(talkers, samples, microphones)` at 16 kHz."""

import functools
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np

import unhiss
from unhiss.dsp.samples import Doubles, Floats
from unhiss.separation import Turn
from unhiss.studies.multistage2021.rooms import Room, heard, noise_for, responses

RATE = 16_000
SPACINGS = (0.05, 0.1, 0.2, 0.5)
_AZIMUTHS = ((-30, 30), (0, 60), (-60, 0), (-90, 30), (0, 30), (-60, 60))
_ROOM_SIZES = ((5.0, 4.4, 2.6), (8.0, 6.0, 3.2))
_LEAST_ANGLE = 20
_LONGEST_TURN, _OVERLAP = 5, 0.5


class Meeting(NamedTuple):
    mixture: Floats
    images: Floats
    turns: list[Turn]


def simulated(data: Path, rt60: float) -> list[Floats]:
    """Two rooms for each of `SPACINGS`, in that order."""
    random = np.random.default_rng(round(1000 * rt60))
    rooms = [Room.drawn(random, rt60, spacing) for spacing in np.repeat(SPACINGS, 2)]
    return [room.images(_voices(data, random), RATE) for room in rooms]


def office(data: Path) -> list[Floats]:
    """Through responses that were measured at a dummy head."""
    random, scenes = np.random.default_rng(0), []
    for azimuths in _AZIMUTHS:
        paths = [data / f"eval/room/azimuth_{azimuth:+03d}.flac" for azimuth in azimuths]
        responses = [unhiss.read(path)[0] for path in paths]
        scenes.append(np.stack(list(map(heard, _voices(data, random), responses))))
    return scenes


def sisec(data: Path, talkers: int = 2) -> list[Floats]:
    """Recorded live, by microphones 1 m apart."""
    images = [unhiss.read(data / f"eval/sisec/image_{number}.flac")[0] for number in (1, 2, 3)]
    return [np.stack(group) for group in itertools.combinations(images, talkers)]


def meetings(data: Path, number: int) -> list[Meeting]:
    """One to four talkers in one room, at two microphones 14 cm apart and 25 dB SNR.

    Each has two turns of up to 5 s, which overlap by 0.5 s, and a level within ±3 dB.
    """
    random = np.random.default_rng([1, number])
    room = _drawn_room(random, number, 0.14, 75)
    paths, scenes = responses(room, _circle(2, room.spacing), RATE), []
    for count in range(1, 5):
        people = [_people(data)[n] for n in random.choice(len(_people(data)), count, False)]
        voices, turns, start = np.zeros((count, 50 * RATE), np.float32), [], RATE // 2
        for utterance, talker in itertools.product(range(2), range(count)):
            voice = _trimmed(people[talker][utterance])[: _LONGEST_TURN * RATE]
            voices[talker, start : start + len(voice)] += 0.05 * voice / voice.std()
            turns.append(Turn(talker, start / RATE, (start + len(voice)) / RATE))
            start += len(voice) - round(_OVERLAP * RATE) * (count > 1)
        voices = voices[:, : start + RATE] * np.float32(
            10 ** random.uniform(-0.15, 0.15, (count, 1))
        )
        images = np.stack(list(map(heard, voices, paths)))
        mixture = images.sum(axis=0)
        scenes.append(Meeting(mixture + noise_for(mixture, 25, "white", random), images, turns))
    return scenes


def circle(data: Path, number: int) -> dict[str, Meeting]:
    """One talker at six microphones on a circle 10 cm across, at 0 dB SNR, in three noises."""
    random = np.random.default_rng([2, number])
    room = _drawn_room(random, number, 0.1, 170)
    path, *others = responses(room, _circle(6, room.spacing), RATE)
    image = heard(_voices(data, random)[0], path)
    pink, babble = (unhiss.read(data / f"eval/noisex/{n}.flac")[0] for n in ("pink", "babble"))
    babbles = (np.roll(babble, 5 * RATE * n)[: len(image)] for n in range(len(others)))
    noises = {
        "white in each microphone": noise_for(image, 0, "white", random),
        "pink from one place": heard(pink[: len(image)], others[0]),
        "babble from three": np.sum(list(map(heard, babbles, others)), axis=0),
    }
    return {
        kind: Meeting(image + noise * (image[:, 0].std() / noise[:, 0].std()), image[None], [])
        for kind, noise in noises.items()
    }


def _drawn_room(random: np.random.Generator, number: int, spacing: float, widest: float) -> Room:
    """With four places, and an RT60 of 0.2, 0.3, 0.4 or 0.5 s by its number."""
    azimuths = np.zeros(4)
    while np.diff(np.sort(azimuths)).min() < _LEAST_ANGLE:
        azimuths = random.uniform(-widest, widest, 4)
    size, distances = tuple(random.uniform(*_ROOM_SIZES)), tuple(random.uniform(1, 1.6, 4))
    return Room(size, 0.2 + 0.1 * (number % 4), spacing, tuple(azimuths), distances)


def _circle(microphones: int, diameter: float) -> Doubles:
    angles = 2 * np.pi * np.arange(microphones) / microphones
    return diameter / 2 * np.stack([np.cos(angles), np.sin(angles), 0 * angles])


def _trimmed(utterance: Floats) -> Floats:
    """From its first sound to its last."""
    loud = np.flatnonzero(np.abs(utterance) > 0.5 * utterance.std())
    return utterance[loud[0] : loud[-1]]


@functools.cache
def _people(data: Path) -> list[list[Floats]]:
    files = sorted((data / "eval/talkers").glob("*.flac"))
    if not files:
        raise SystemExit(f"{data}: no talkers; name the folder that holds eval/")
    people = itertools.groupby(files, lambda file: file.name.split("-")[0])
    return [[unhiss.read(file)[0] for file in own] for _, own in people]


def _voices(data: Path, random: np.random.Generator) -> list[Floats]:
    """Two people, equally loud, who talk at once for 5 to 10 s."""
    people = _people(data)
    voices = [np.concatenate(people[n]) for n in random.choice(len(people), 2, replace=False)]
    length = min(round(random.uniform(5, 10) * RATE), *map(len, voices))
    return [0.05 * voice[:length] / voice[:length].std() for voice in voices]
