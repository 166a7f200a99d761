"""One noisy recording, through one method, scored."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unhiss.dsp.samples import Audio, Floats
from unhiss.enhancement.arrays import enhance
from unhiss.measures import mix, score
from unhiss.studies.data import read_cached
from unhiss.studies.study import Job, Row, generator
from unhiss.studies.variants import Variant


@dataclass(frozen=True)
class Mixture:
    """`source` is the noise to add at `snr` dB or, if `is_mixed`, the noisy recording itself."""

    clip: str
    noise: str
    snr: float | None
    speech: Path
    source: Path
    is_mixed: bool
    seconds: float | None
    seed: int

    def read_speech(self) -> tuple[Floats, int]:
        return read_cached(self.speech)

    def load(self) -> tuple[Floats, Audio, int]:
        """The clean speech, the noisy speech and their rate."""
        clean, rate = self.read_speech()
        source, _ = read_cached(self.source, rate)
        length = None if self.seconds is None else round(self.seconds * rate)
        clean = clean[:length]
        if self.is_mixed or self.snr is None:
            return clean, source[:length], rate
        # Every method and SNR gets the same stretch of noise, so that comparisons are paired.
        spare = len(source) - len(clean)
        random = generator(self.seed, self.clip, self.noise)
        if spare >= 0:
            noise = source[random.integers(spare + 1) :]
        else:  # `mix` loops it
            noise = np.roll(source, random.integers(len(source) + 1), axis=0)
        if noise.shape[1:] != clean.shape[1:] and noise.ndim == 2:
            noise = noise[:, 0]
        return clean, mix(clean, noise, self.snr), rate


@dataclass(frozen=True)
class ResampledMixture(Mixture):
    """A class of its own, since stored journals know a `Mixture` by its fields."""

    rate: int

    def read_speech(self) -> tuple[Floats, int]:
        return read_cached(self.speech, self.rate)


@dataclass(frozen=True)
class Trial(Job):
    mixture: Mixture
    variant: Variant
    measures: tuple[str, ...]
    snr_loss_limit_db: float

    def run(self) -> list[Row]:
        mixture, variant = self.mixture, self.variant
        clean, output, rate = mixture.load()
        if variant.method:
            output = enhance(output, rate, method=variant.method, dehum=False)
        scores = score(
            clean,
            output,
            rate,
            measures=self.measures,
            align=False,
            snr_loss_limit_db=self.snr_loss_limit_db,
        )
        condition: Row = {"clip": mixture.clip, "noise": mixture.noise, "input_snr": mixture.snr}
        return [{"method": variant.label, **condition, **scores}]

    def __str__(self) -> str:
        return f"{self.mixture.speech} with {self.mixture.source.name}"
