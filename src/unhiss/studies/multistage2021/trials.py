"""The mixtures, the systems that separate them, and one job of scoring."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.measures.bss_eval import sdr
from unhiss.separation import Ggd, Hybrid, Laplace, Separator, StudentT, multistage
from unhiss.separation.pipeline import Denoise, Pipeline
from unhiss.studies.data import read_cached
from unhiss.studies.multistage2021.rooms import Room, noise_for
from unhiss.studies.study import Job, Row, generator

RATE = 8000
PAPER_SNR, PAPER_RT60_MS = 4.0, 100.0
PRIORS = {"laplace": Laplace(), "student-t": StudentT(), "ggd": Ggd(), "hybrid": Hybrid()}
MODELS: dict[int, Denoise] = {1: "after", 2: "before"}
_RMS = 0.05


@dataclass(frozen=True)
class Scene:
    """Two recordings of equal loudness in a room, with noise at the microphones or the mouths."""

    number: int
    speech: tuple[Path, ...]
    seconds: float
    room: Room
    seed: int
    noise: str = "white"
    snr: float = PAPER_SNR
    noisy_talkers: bool = False

    def with_room(self, **changes: float) -> "Scene":
        return replace(self, room=replace(self.room, **changes))  # type: ignore[arg-type]

    def render(self) -> tuple[Floats, Floats, Floats]:
        """The mixture; then the first microphone's images and the voices, a row a talker."""
        voices = np.stack([self._voice(path) for path in self.speech])
        random = generator(self.seed, "noise", self.number, self.noise)
        images = self.room.images(list(voices), RATE)
        if self.noisy_talkers:
            noisy = voices + noise_for(voices.T, self.snr, self.noise, random).T
            return self.room.images(list(noisy), RATE).sum(axis=0), images[..., 0], voices
        mixture = images.sum(axis=0)
        return mixture + noise_for(mixture, self.snr, self.noise, random), images[..., 0], voices

    def _voice(self, path: Path) -> Floats:
        samples, length = read_cached(path, RATE)[0], round(self.seconds * RATE)
        voice = (samples if samples.ndim == 1 else samples[:, 0])[:length]
        if not len(voice) or not np.ptp(voice):
            raise FileError(f"{path}: its first {self.seconds:g} s are silent; leave it out")
        return np.pad(voice * (_RMS / voice.std()), (0, length - len(voice)))


@dataclass(frozen=True)
class System:
    name: str
    model: int
    method: Separator | str
    denoise: Denoise

    def separate(self, mixture: Floats, images: Floats) -> Floats:
        """`(talkers, samples)`, in the order of the images."""
        # The paper knows that there are two, so no time goes on counting them.
        pipeline = Pipeline(lambda: [mixture], RATE, 2, 2, self.method, self.denoise, count=False)
        found = np.concatenate(list(pipeline.run())).T
        return min(found, found[::-1], key=lambda order: float(np.sum((order - images) ** 2)))


def in_both_models(name: str, method: Separator | str) -> tuple[System, ...]:
    return tuple(System(name, model, method, denoise) for model, denoise in MODELS.items())


PAPER_SYSTEMS = tuple(
    system for name, prior in PRIORS.items() for system in in_both_models(name, multistage(prior))
)


@dataclass(frozen=True)
class Trial(Job):
    """ΔSDR of each talker: the output's SDR less the noisy first microphone's."""

    part: str
    scene: Scene
    systems: tuple[System, ...]
    against_voices: bool = False

    def __str__(self) -> str:
        return " and ".join(map(str, self.scene.speech))

    def run(self) -> list[Row]:
        mixture, images, voices = self.scene.render()
        references = voices if self.against_voices else images
        before = np.array([sdr(reference, mixture[:, 0]) for reference in references])
        condition: Row = {
            "part": self.part,
            "mixture": self.scene.number,
            "noise": self.scene.noise,
            "snr": self.scene.snr,
            "rt60_ms": round(1000 * self.scene.room.rt60, 3),
            "measured_rt60_ms": round(1000 * self.scene.room.measured_rt60(RATE)),
        }
        rows = []
        for system in self.systems:
            gains = list(map(sdr, references, system.separate(mixture, images))) - before
            scores = {"first": float(gains[0]), "second": float(gains[1])}
            rows.append({**condition, "system": system.name, "model": system.model, **scores})
        return rows
