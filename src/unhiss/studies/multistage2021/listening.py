"""Clips for the listening tests of the paper's tables 5 to 8."""

import functools
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy.io import wavfile

from unhiss.dsp.samples import Floats, from_float
from unhiss.studies.multistage2021.gains import SNR, Sweep
from unhiss.studies.multistage2021.trials import PAPER_SYSTEMS, RATE, Scene

_SYSTEMS = {f"{system.name}-model-{system.model}": system for system in PAPER_SYSTEMS}


def listening_clips(scenes: Iterable[tuple[Sweep, Scene]]) -> dict[str, Callable[[Path], object]]:
    """A folder for the clean talkers and for each system, and in it one for each condition."""

    @functools.lru_cache(maxsize=1)  # a scene's files are written one after another
    def versions(scene: Scene) -> dict[str, Floats]:
        mixture, images, _ = scene.render()
        found = {name: system.separate(mixture, images) for name, system in _SYSTEMS.items()}
        peak = max(np.abs(talkers).max() for talkers in (images, *found.values()))
        return {name: 0.9 / peak * one for name, one in {"clean": images, **found}.items()}

    def write(scene: Scene, name: str, talker: int, path: Path) -> None:
        wavfile.write(path, RATE, from_float(versions(scene)[name][talker], np.dtype(np.int16)))

    files: dict[str, Callable[[Path], object]] = {}
    for (sweep, scene), name, talker in itertools.product(scenes, ["clean", *_SYSTEMS], range(2)):
        condition = f"snr{scene.snr:g}dB" if sweep == SNR else f"rt{1000 * scene.room.rt60:g}ms"
        file = f"listening/{name}/{condition}/mixture{scene.number}-talker{talker + 1}.wav"
        files[file] = functools.partial(write, scene, name, talker)
    return files
