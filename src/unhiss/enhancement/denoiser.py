"""A method and its options, checked, and the processors that carry them out."""

import functools
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass

from unhiss.cores import usable_cores
from unhiss.dsp.processors import Cuts, PerChannel, Processor, Segmented, Untouched
from unhiss.dsp.samples import MAX_CLIPS, Floats, check_channels, check_rate
from unhiss.dsp.spectral import Estimator, Findings, Spectral
from unhiss.dsp.stft import Spectra
from unhiss.enhancement.estimators import Setup, StageEstimator, Tracking
from unhiss.enhancement.learned import NetworkEstimator
from unhiss.enhancement.look_ahead import LookAhead
from unhiss.enhancement.method import Method
from unhiss.enhancement.noise_sample import noise_power
from unhiss.errors import SettingError
from unhiss.stages import Network

# The fields of `Cuts`, in seconds. The network settles sooner than a noise tracker does.
_NETWORK_CUTS, _TRACKER_CUTS = (32, 3, 1, 0.05), (96, 7, 0.2, 0.05)


@dataclass(frozen=True, eq=False)
class Denoiser:
    """The arguments are those of `enhance`, and `noise` is `(samples, channels)` of it.

    With `findings`, the processors give those arrays of `Frame` in place of sound, as `(frames,
    channels, arrays, bins)`. Linked channels count as one.
    """

    method: Method
    rate: int
    channels: int
    max_reduction_db: float | None = None
    noise: Floats | None = None
    dereverb: bool | None = None
    link: bool = False
    findings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", check_rate(self.rate))
        check_channels(self.channels, MAX_CLIPS)
        check_options(self.method, self.max_reduction_db, self.dereverb)

    @property
    def least_gain(self) -> float:
        return 0.0 if self.max_reduction_db is None else 10 ** (-float(self.max_reduction_db) / 20)

    def for_stream(self) -> Processor:
        """Knows only the past, and so trails the input by less than a frame."""
        return self._on_channels(_live, jobs=1)

    def for_recording(self, jobs: int | None = None) -> Processor:
        """Listens ahead, and works on `jobs` threads: by default, one for each core."""
        jobs = check_jobs(jobs)
        each = jobs if self.link else -(-jobs // self.channels)
        return self._on_channels(functools.partial(_recording, jobs=each), jobs)

    def in_one_piece(self) -> Processor:
        """Listens ahead on one thread, and does not cut the recording into pieces."""
        return self._on_channels(_looking_ahead, jobs=1)

    def _on_channels(self, start: Callable[[Setup], Processor], jobs: int) -> Processor:
        if self.max_reduction_db == 0 and not self.findings:
            return Untouched(self.channels)
        if self.link or self.channels == 1:
            return start(self.setup(self.channels, self.noise))
        return PerChannel([start(self.setup(1, noise)) for noise in self._noises()], jobs)

    def _noises(self) -> list[Floats | None]:
        """Each channel's own, where the sample has one for it."""
        if self.noise is None or self.noise.shape[1] != self.channels:
            return [self.noise] * self.channels
        return [own[:, None] if own.any() else self.noise for own in self.noise.T]

    def setup(self, channels: int, noise: Floats | None = None) -> Setup:
        """For one estimator, which treats so many `channels` as one."""
        stft = self.method.frames.stft(self.rate)
        return Setup(
            self.method,
            self.rate,
            channels,
            least_gain=self.least_gain,
            dereverb=self.dereverb is None or bool(self.dereverb),
            known_noise=None if noise is None else channels * noise_power(noise, stft, self.rate),
            findings=self.findings,
        )


def check_jobs(jobs: int | None) -> int:
    if jobs is not None and not (isinstance(jobs, numbers.Integral) and jobs >= 1):
        raise SettingError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    return jobs or usable_cores()


def check_options(method: Method, max_reduction_db: float | None, dereverb: bool | None) -> None:
    most = max_reduction_db
    if most is not None and (not isinstance(most, numbers.Real) or math.isnan(most) or most < 0):
        raise SettingError(f"the most reduction must be 0 dB or more, not {most!r}")
    if dereverb and not (isinstance(method.prior, Network) and method.prior.weights.can_dereverb):
        raise SettingError("this method cannot take out echo; use auto, or leave dereverb out")


def _live(setup: Setup) -> Processor:
    return _spectral(setup, _estimator(setup, None, None, is_live=True))


def _looking_ahead(setup: Setup) -> Processor:
    return _spectral(setup, LookAhead(functools.partial(_estimator, setup), setup.frame()))


def _recording(setup: Setup, jobs: int) -> Processor:
    start = functools.partial(_looking_ahead, setup)
    frame, hop = setup.frame(), setup.method.frames.stft(setup.rate).hop
    if not setup.method.forgets:
        return start()
    lengths = _NETWORK_CUTS if isinstance(setup.method.prior, Network) else _TRACKER_CUTS
    cuts = Cuts(*(frame.hops(seconds) * hop for seconds in lengths))
    return Segmented(start, cuts, setup.channels, jobs, step=hop if setup.findings else 1)


def _estimator(
    setup: Setup, initial_noise: Floats | None, opening: Spectra | None, is_live: bool = False
) -> Tracking:
    if isinstance(prior := setup.method.prior, Network):
        listens_ahead = prior.listen_ahead and not is_live
        return NetworkEstimator(
            setup,
            prior.weights,
            initial_noise,
            opening,
            listens_ahead=listens_ahead,
            is_live=is_live,
        )
    return StageEstimator(setup, initial_noise)


def _spectral(setup: Setup, estimator: Estimator) -> Processor:
    stft = setup.method.frames.stft(setup.rate)
    if setup.findings:
        return Findings(stft, estimator, setup.channels, len(setup.findings))
    return Spectral(stft, estimator, setup.channels)
