"""The options that decide the sound, checked, and the chain of processors that they make."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from unhiss.dsp.processors import Chain, Processor
from unhiss.dsp.samples import Floats
from unhiss.enhancement.catalogue import LEARNED
from unhiss.enhancement.denoiser import Denoiser, check_jobs, check_options
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import Noise, noise_samples
from unhiss.production.declipping import declipper
from unhiss.production.hum import without_hum
from unhiss.production.keeping import Stretches, check_stretches, keeping
from unhiss.production.loudness import check_loudness
from unhiss.production.mastering import Mastering, plan_mastering
from unhiss.production.spool import Spool


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """`enhance` describes them."""

    method: Method = LEARNED
    max_reduction_db: float | None = None
    noise: Noise | None = None
    dereverb: bool | None = None
    link: bool = False
    dehum: bool = True
    keep: Stretches = ()
    declip: bool = False
    level: bool = False
    loudness: float | None = None

    def __post_init__(self) -> None:
        check_options(self.method, self.max_reduction_db, self.dereverb)
        object.__setattr__(self, "keep", check_stretches(self.keep))
        if self.loudness is not None:
            check_loudness(self.loudness)

    @property
    def sets_level(self) -> bool:
        return self.level or self.loudness is not None

    def denoiser(
        self, rate: int, channels: int, recording: Callable[[], Iterable[Floats]] | None = None
    ) -> Denoiser:
        """`recording` gives the sound's blocks, if it can be read ahead for its noise."""
        noise, most = noise_samples(self.noise, rate, recording), self.max_reduction_db
        return Denoiser(self.method, rate, channels, most, noise, self.dereverb, self.link)

    def cleaner(
        self, denoiser: Denoiser, jobs: int | None = None, *, is_live: bool = False
    ) -> Processor:
        """The first pass: all but the level."""
        rate, channels, jobs = denoiser.rate, denoiser.channels, check_jobs(jobs)
        threads = None if is_live else jobs
        chain = denoiser.for_stream() if is_live else denoiser.for_recording(jobs)
        if self.dehum and (least := denoiser.least_gain) < 1:
            chain = without_hum(chain, rate, channels, least_gain=least, jobs=threads)
        if self.keep:
            chain = keeping(chain, self.keep, rate, channels)
        return Chain(declipper(rate, channels, threads or 1), chain) if self.declip else chain

    def mastering(
        self,
        cleaned: Floats | Spool,
        rate: int,
        weights: Sequence[float],
        *,
        has_full_scale: bool,
        loss_db: float = 0,
    ) -> Mastering:
        """The second pass, planned from the result of the first. A codec will take `loss_db`."""
        return plan_mastering(
            cleaned,
            rate,
            weights,
            level=self.level,
            loudness=None if self.loudness is None else self.loudness + loss_db,
            keep=self.keep,
            has_full_scale=has_full_scale,
        )
