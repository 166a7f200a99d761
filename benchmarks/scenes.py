"""Pairs of talkers at two microphones, as `(talkers, samples, microphones)` at 16 kHz."""

import itertools
from pathlib import Path

import numpy as np

import unhiss
from unhiss.dsp.samples import Floats
from unhiss.studies.multistage2021.rooms import Room, heard

RATE = 16_000
SPACINGS = (0.05, 0.1, 0.2, 0.5)
_AZIMUTHS = ((-30, 30), (0, 60), (-60, 0), (-90, 30), (0, 30), (-60, 60))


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


def sisec(data: Path) -> list[Floats]:
    """Recorded live, by microphones 1 m apart."""
    images = [unhiss.read(data / f"eval/sisec/image_{number}.flac")[0] for number in (1, 2, 3)]
    return [np.stack(pair) for pair in itertools.combinations(images, 2)]


def _voices(data: Path, random: np.random.Generator) -> list[Floats]:
    """Two people, equally loud, who talk at once for 5 to 10 s."""
    files = sorted((data / "eval/talkers").glob("*.flac"))
    if not files:
        raise SystemExit(f"{data}: no talkers; name the folder that holds eval/")
    people = [list(own) for _, own in itertools.groupby(files, lambda f: f.name.split("-")[0])]
    voices = [
        np.concatenate([unhiss.read(file)[0] for file in people[person]])
        for person in random.choice(len(people), 2, replace=False)
    ]
    length = min(round(random.uniform(5, 10) * RATE), *map(len, voices))
    return [0.05 * voice[:length] / voice[:length].std() for voice in voices]
