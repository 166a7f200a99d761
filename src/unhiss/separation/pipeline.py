"""A method at work on one recording, of any length.

The recording is read three times: to judge the microphones, to find the talkers, and to separate
them. A short one is separated whole, and a long one stretch by stretch.
"""

import functools
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np

from unhiss.audio import resample
from unhiss.dsp.processors import Chain, Cuts, Gathered, Processor, Segmented, run_whole
from unhiss.dsp.samples import Floats, check_rate, concatenated
from unhiss.enhancement.catalogue import find_method
from unhiss.enhancement.denoiser import Denoiser
from unhiss.errors import AudioError, SettingError
from unhiss.separation import blocks, excerpts, meeting, signatures
from unhiss.separation.beamformer import beamform
from unhiss.separation.counting import MAX_SOURCES, count_talkers
from unhiss.separation.demixer import Filters
from unhiss.separation.meeting import SpatialModel, Stretch
from unhiss.separation.method import Separator, find_separator
from unhiss.separation.microphones import Microphones, at_most
from unhiss.separation.noisy_iva import NoisyIva
from unhiss.separation.turns import Levels, Turn
from unhiss.separation.wpe import Wpe

Denoise = Literal["after", "before"] | None
Recording = Callable[[], Iterable[Floats]]
"""Gives `(samples, channels)` from the start, each time that it is called."""
Work = Callable[[Floats], Floats]
"""From a stretch of `(samples, microphones)` near unit power to `(samples, outputs)`."""

_LEAST_SECONDS = 0.05  # under this there is nothing to go by
_MOST_HELD = 8_000_000  # samples of all channels in the excerpts, which sets the peak of memory
_PIECE_SECONDS, _LEAST_PIECE_SECONDS = 3.0, 1.0  # shorter pieces make room for many channels
_EXCERPT_PIECES, _STRETCH_PIECES = 32, 8
_RUN_IN, _RUN_OUT, _FADE = 0.5, 0.8, 0.3  # in seconds; filters spoil the ends of a stretch


class Pipeline:
    """Checks the options of `separate`, and then surveys the recording.

    `found` is then the number of talkers, `sources` the number to give back, and `notes` names any
    channel left out. Without `count`, there are taken to be `sources` talkers, who talk at once.
    """

    def __init__(
        self,
        recording: Recording,
        rate: int,
        channels: int,
        sources: int | None = None,
        method: str | Separator = "auto",
        denoise: Denoise = "after",
        dereverb: bool | Wpe = False,
        *,
        count: bool = True,
    ) -> None:
        self._recording, self.rate, self._channels = recording, check_rate(rate), channels
        self._method, self._denoise = find_separator(method), denoise
        self._wpe = dereverb if isinstance(dereverb, Wpe) else Wpe() if dereverb else None
        _check_options(sources, denoise)
        if channels == 1 and sources != 1:
            raise _one_microphone("there is only one channel")
        piece = min(_PIECE_SECONDS * self.rate, _MOST_HELD / channels / _EXCERPT_PIECES)
        self._piece = round(max(piece, _LEAST_PIECE_SECONDS * self.rate))
        self.notes: list[str] = []
        self.found = 1
        self.outputs = self.sources = int(sources or 1)
        self._links_outputs = False
        self._separator = self._survey(sources, count)
        self._levels = Levels(self.rate, self.outputs)

    @property
    def count_warning(self) -> str | None:
        """What becomes of the talkers, if there are more than were asked for."""
        if self.found <= self.sources:
            return None
        fate = "only the loudest is kept" if self.sources == 1 else "some share an output"
        return (
            f"{self.found} talkers were found but {self.sources} asked for, so {fate}; "
            "leave the number out to get them all"
        )

    def run(self) -> Iterator[Floats]:
        """Blocks of `(samples, outputs)`, as many samples as the recording has."""
        processor = self._separator
        if self._denoise == "before":
            processor = Chain(self._microphone_denoiser(), processor)
        if self._denoise == "after":
            processor = Chain(processor, self._denoiser(self.outputs, link=self._links_outputs))
        for block in _through(processor, self._recording()):
            self._levels.add(block)
            yield block

    def loudest(self) -> list[int]:
        """The outputs to keep, in order, once `run` has ended."""
        return np.argsort(-self._levels.energies(), kind="stable")[: self.sources].tolist()

    def turns(self) -> list[Turn]:
        """Those of the outputs that are kept, once `run` has ended."""
        return self._levels.turns(self.loudest())

    def _survey(self, sources: int | None, count: bool) -> Processor:
        excerpt, length = self._excerpt()
        if len(excerpt) < _LEAST_SECONDS * self.rate:
            return _Unseparated(0, self.outputs)
        self._microphones = microphones = Microphones.of(excerpt, self.rate)
        self.notes = [f"{fault}, so it was left out" for fault in microphones.faults]
        if len(microphones.channels) == 1:
            if sources != 1:
                raise _one_microphone(" and ".join(microphones.faults))
            return _Unseparated(microphones.channels[0], 1)
        model = self._find_talkers(sources) if count else None
        stretches = max(round(length / (_STRETCH_PIECES * self._piece)), 1)
        work = self._choose_work(model, excerpt, is_whole=stretches == 1)
        return self._in_stretches(work, -(-length // stretches))

    def _excerpt(self) -> tuple[Floats, int]:
        """Pieces from all through the recording, and its length."""
        most = int(np.clip(_MOST_HELD / self._channels / self._piece, 8, _EXCERPT_PIECES))
        pieces, length = blocks.sample_evenly(blocks.cut(self._recording(), self._piece), most)
        return concatenated(pieces, self._channels), length

    def _find_talkers(self, sources: int | None) -> SpatialModel | None:
        """Sets how many there are. One talker is the loudest, once all have been separated."""
        rate = min(self.rate, signatures.RATE)
        pieces = blocks.cut(self._recording(), round(excerpts.PIECE_SECONDS * self.rate))
        picked = (at_most(self._microphones.pick(piece), meeting.MICROPHONES) for piece in pieces)
        samples = excerpts.most_diverse((resample(one, self.rate, rate) for one in picked), rate)
        count = count_talkers(samples, rate, None if sources == 1 else sources)
        self.found, self.outputs = count.found, count.weights.shape[1]
        self.sources = int(sources or count.found)
        if sources == 1 and not isinstance(self._method.fitting, NoisyIva):
            self.outputs = min(self.outputs, len(self._microphones.channels))
        return SpatialModel.fit(samples, rate, count.weights) if self.outputs > 1 else None

    def _choose_work(self, model: SpatialModel | None, excerpt: Floats, is_whole: bool) -> Work:
        if self.outputs == 1:
            return self._one_talker
        if model is None or not isinstance(self._method.fitting, NoisyIva):
            self._require_a_microphone_each()
            return self._iva if is_whole else self._fixed_filters(excerpt)
        if is_whole and self.found < self.outputs <= len(self._microphones.channels):
            return self._iva  # the model has no places for talkers whom it could not tell apart
        # Talkers who take turns are one voice at a time to the enhancer, so it runs once.
        self._links_outputs = self.outputs > 2 and not model.is_overlapped
        return functools.partial(self._meeting, model)

    def _require_a_microphone_each(self) -> None:
        usable, faults = len(self._microphones.channels), self._microphones.faults
        if self.outputs > usable:
            raise AudioError(
                f"this method needs a microphone for each of {self.outputs} talkers, but "
                f"{' and '.join([*faults, f'there are {usable}'])}; use the method auto"
            )

    def _in_stretches(self, work: Work, length: int) -> Processor:
        microphones, wpe, rate = self._microphones, self._wpe, self.rate

        def prepared(samples: Floats) -> Floats:
            picked = microphones.pick(samples)
            return work(wpe.apply(picked, rate) if wpe else picked) * microphones.levels[0]

        cuts = Cuts(length, *(round(seconds * rate) for seconds in (_RUN_IN, _RUN_OUT, _FADE)))
        return Segmented(lambda: Gathered(prepared, self.outputs), cuts, self._channels, jobs=1)

    def _one_talker(self, samples: Floats) -> Floats:
        return beamform(samples, self.rate) if self._denoise else samples[:, :1]

    def _meeting(self, model: SpatialModel, samples: Floats) -> Floats:
        """IVA cancels far more deeply than masks can, so it is used wherever it can be."""
        stretch = Stretch(samples, self.rate, model)
        if stretch.suits_iva():
            talkers = stretch.from_iva(self._iva(samples, len(stretch.activity.present)))
            if talkers is not None:
                return talkers
        # On two microphones a beam gains next to nothing.
        return stretch.by_masks(beamform=self._denoise is not None and samples.shape[1] > 2)

    def _iva(self, samples: Floats, talkers: int | None = None) -> Floats:
        demixer = self._method.fitting.fit(samples, self.rate, talkers or self.outputs)
        return self._post_filtered(demixer.separated(len(samples)))

    def _fixed_filters(self, excerpt: Floats) -> Work:
        """One set for a long recording, as IVA alone would order each stretch's outputs anew."""
        if self._denoise == "before":
            excerpt = run_whole(self._microphone_denoiser(), excerpt)
        picked = self._microphones.pick(excerpt)
        picked = self._wpe.apply(picked, self.rate) if self._wpe else picked
        filters: Filters = self._method.fitting.fit(picked, self.rate, self.outputs).filters()
        return lambda samples: self._post_filtered(filters.apply(samples))

    def _post_filtered(self, talkers: Floats) -> Floats:
        if not self._method.post_filter:
            return talkers
        filtered = self._method.post_filter.apply(talkers, self.rate)
        if self._denoise is None:  # share out the microphone's own noise again
            filtered += np.mean(talkers - filtered, axis=1, keepdims=True)
        return filtered

    def _microphone_denoiser(self) -> Processor:
        return self._denoiser(self._channels, link=not self._method.each_microphone)

    def _denoiser(self, channels: int, *, link: bool) -> Processor:
        """A talker's echo is part of that talker."""
        enhancer = find_method(self._method.enhancer)
        return Denoiser(enhancer, self.rate, channels, dereverb=False, link=link).for_recording()


class _Unseparated:
    """One channel on the first output, and silence on the others."""

    latency = 0

    def __init__(self, channel: int, outputs: int) -> None:
        self._channel, self._outputs = channel, outputs

    def process(self, block: Floats) -> Floats:
        return np.pad(block[:, self._channel, None], ((0, 0), (0, self._outputs - 1)))

    def flush(self) -> Floats:
        return np.zeros((0, self._outputs), np.float32)


def _through(processor: Processor, stream: Iterable[Floats]) -> Iterator[Floats]:
    yield from map(processor.process, stream)
    yield processor.flush()


def _check_options(sources: object, denoise: object) -> None:
    is_count = isinstance(sources, numbers.Integral) and 1 <= int(sources) <= MAX_SOURCES
    if sources is not None and not is_count:
        raise SettingError(f"sources must be from 1 to {MAX_SOURCES}, not {sources!r}")
    if denoise not in ("after", "before", None):
        raise SettingError(f'denoise must be "after", "before" or None, not {denoise!r}')


def _one_microphone(cause: str) -> AudioError:
    return AudioError(
        f"talkers are told apart by two microphones or more, but {cause}; "
        "enhance can take the noise out of one"
    )
