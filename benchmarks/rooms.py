"""Talkers in echoing rooms, by the image method."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyroomacoustics
from scipy.signal import fftconvolve

import unhiss
from unhiss.dsp.samples import Floats

RATE = 16_000
_SNR_DB, _EARLY_SECONDS = 20, 0.05


class Echoing(NamedTuple):
    early: Floats  # through the first 50 ms of the room's response
    whole: Floats
    noisy: Floats


def echoing_talkers(data: Path) -> list[Echoing]:
    """Each utterance of eval/talkers at RT60 0.4 to 0.9 s, 1 to 3 m away, in pink noise."""
    rng, scenes = np.random.default_rng(0), []
    pink = unhiss.read(data / "eval/noisex/pink.flac")[0]
    paths = sorted((data / "eval/talkers").glob("*.flac"))
    for path, rt60 in zip(paths, np.linspace(0.4, 0.9, len(paths)), strict=True):
        voice, response = unhiss.read(path)[0], room_response(rng, rt60)
        early = response[: np.abs(response).argmax() + round(_EARLY_SECONDS * RATE)]
        sounds = [fftconvolve(voice, part)[: len(voice)] for part in (early, response)]
        early, whole = (np.float32(sound * 0.05 / sounds[1].std()) for sound in sounds)
        scenes.append(Echoing(early, whole, unhiss.mix(whole, pink, _SNR_DB)))
    return scenes


def room_response(rng: np.random.Generator, rt60: float) -> Floats:
    size = rng.uniform((6, 5, 2.6), (9, 7, 3.4))
    absorption, order = pyroomacoustics.inverse_sabine(rt60, size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=walls, max_order=min(order, 60))
    microphone, angle = np.array([1.7, 1.5, 1.2]), rng.uniform(0, np.pi / 2)
    room.add_source(microphone + rng.uniform(1, 3) * np.array([np.cos(angle), np.sin(angle), 0.15]))
    room.add_microphone(microphone).compute_rir()
    return room.rir[0][0]
