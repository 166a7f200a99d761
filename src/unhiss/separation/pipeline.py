"""A method at work on one recording, of any length.

A short recording is fitted whole. A long one is read twice: first for excerpts from all through
it, which fix who is on which output, and then block by block.
"""

import itertools
import numbers
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np

from unhiss.dsp.samples import Floats, check_rate, joined
from unhiss.errors import AudioError, SettingError
from unhiss.separation import blocks
from unhiss.separation.demixer import Filters
from unhiss.separation.denoising import denoised
from unhiss.separation.method import Separator, find_separator
from unhiss.separation.microphones import Microphones, way_out
from unhiss.separation.wpe import Wpe

Denoise = Literal["after", "before"] | None
Recording = Callable[[], Iterable[Floats]]
"""Gives `(channels, samples)` from the start, each time that it is called."""

MAX_SOURCES = 8
_LEAST_SECONDS = 0.05  # under this there is nothing to go by
_MOST_HELD = 8_000_000  # samples of all channels in the excerpts, which sets the peak of memory
_PIECE_SECONDS, _LEAST_PIECE_SECONDS = 3.0, 1.0  # shorter pieces make room for many channels
_WHOLE_PIECES = 12
_EXCERPT_PIECES = 32
_BLOCK_PIECES = 8
_ANCHOR_PIECES = 2
_OVERLAP_SECONDS = 1.2


class Pipeline:
    """Checks the options of `separate` at once. `notes` then names any channel left out."""

    def __init__(
        self,
        rate: int,
        channels: int,
        sources: int | None,
        method: str | Separator,
        denoise: Denoise,
        dereverb: bool | Wpe,
    ) -> None:
        self.rate, self.channels = check_rate(rate), channels
        self.method = find_separator(method)
        self.sources = _check_sources(2 if sources is None else sources, channels)
        if denoise not in ("after", "before", None):
            raise SettingError(f'denoise must be "after", "before" or None, not {denoise!r}')
        self._denoise = denoise
        self._wpe = dereverb if isinstance(dereverb, Wpe) else Wpe() if dereverb else None
        self.notes: list[str] = []
        # One talker is the louder of two, as the other has to be modelled to be removed.
        self.outputs = max(self.sources, min(channels, 2))
        self._energy = np.zeros(self.outputs)
        piece = min(_PIECE_SECONDS * self.rate, _MOST_HELD / channels / _EXCERPT_PIECES)
        self._piece = round(max(piece, _LEAST_PIECE_SECONDS * self.rate))
        self._excerpts = int(np.clip(_MOST_HELD / channels / self._piece, 8, _EXCERPT_PIECES))

    def run(self, recording: Recording) -> Iterator[Floats]:
        """Blocks of `(outputs, samples)`, as many samples as the recording has."""
        stream = self._separated(recording)
        if self._denoise == "after":
            stream = denoised(stream, self.method.enhancer, self.rate, self.outputs, apart=True)
        for block in stream:
            self._energy += np.einsum("ct,ct->c", block, block, dtype=np.float64)
            yield block

    def loudest(self) -> list[int]:
        """The outputs to keep, in order, once `run` has ended."""
        return np.argsort(-self._energy, kind="stable")[: self.sources].tolist()

    def _separated(self, recording: Recording) -> Iterator[Floats]:
        pieces = blocks.cut(self._heard(recording), self._piece)
        excerpts = list(itertools.islice(pieces, _WHOLE_PIECES + 1))
        is_whole = len(excerpts) <= _WHOLE_PIECES
        if not is_whole:
            excerpts = blocks.spread(itertools.chain(excerpts, pieces), self._excerpts)
        samples = joined([np.zeros((self.channels, 0), np.float32), *excerpts])
        del excerpts
        if samples.shape[1] < _LEAST_SECONDS * self.rate or not np.ptp(samples, axis=1).any():
            yield from self._unseparated(recording, 0)
            return
        microphones = Microphones.of(samples, self.rate)
        microphones.require(self.sources)
        self.notes = [f"{fault}, so it was left out" for fault in microphones.faults]
        if len(microphones.channels) == 1:
            yield from self._unseparated(recording, microphones.channels[0])
            return
        samples, fitting = self._prepared(samples, microphones), self.method.fitting
        if is_whole:
            talkers = fitting.fit(samples, self.rate, self.outputs).separated(samples.shape[1])
            yield self._finished(talkers, microphones)
            return
        filters, anchors = self._located(samples)
        del samples

        def follow(block: Floats) -> Floats:
            block = fitting.follow(self._prepared(block, microphones), filters, anchors)
            return self._finished(block, microphones)

        overlap = round(_OVERLAP_SECONDS * self.rate)
        cuts = blocks.cut(self._heard(recording), _BLOCK_PIECES * self._piece, overlap)
        yield from blocks.cross_faded(map(follow, cuts), overlap)

    def _heard(self, recording: Recording) -> Iterable[Floats]:
        if self._denoise != "before":
            return recording()
        enhancer, apart = self.method.enhancer, self.method.each_microphone
        return denoised(recording(), enhancer, self.rate, self.channels, apart=apart)

    def _unseparated(self, recording: Recording, channel: int) -> Iterator[Floats]:
        for block in self._heard(recording):
            yield np.pad(block[channel, None], ((0, self.outputs - 1), (0, 0)))

    def _prepared(self, samples: Floats, microphones: Microphones) -> Floats:
        picked = microphones.pick(samples)
        return self._wpe.apply(picked, self.rate) if self._wpe else picked

    def _finished(self, talkers: Floats, microphones: Microphones) -> Floats:
        if self.method.post_filter:
            filtered = self.method.post_filter.apply(talkers, self.rate)
            if self._denoise is None:  # share out the microphone's own noise again
                filtered += np.mean(talkers - filtered, axis=0)
            talkers = filtered
        return talkers * microphones.levels[0]

    def _located(self, excerpts: Floats) -> tuple[Filters, list[Floats]]:
        """The filters, and for each talker the pieces in which they most outweigh the rest."""
        demixer = self.method.fitting.locate(excerpts, self.rate, self.outputs)
        count = max(excerpts.shape[1] // self._piece, 1)
        pieces, frames = (np.array_split(one, count, 1) for one in (excerpts, demixer.loudness()))
        power = np.stack([piece.mean(axis=1) for piece in frames], axis=1)
        best = np.argsort(power.mean(axis=0) - power, axis=1)[:, :_ANCHOR_PIECES]
        return demixer.filters(), [joined(pieces[n] for n in own) for own in best]


def _check_sources(sources: object, channels: int) -> int:
    if not isinstance(sources, numbers.Integral) or not 1 <= int(sources) <= MAX_SOURCES:
        raise SettingError(f"sources must be from 1 to {MAX_SOURCES}, not {sources!r}")
    if int(sources) > channels:
        have = "is only one channel" if channels == 1 else f"are only {channels} channels"
        raise AudioError(
            f"{sources} talkers need {sources} microphones, but there {have}; {way_out(channels)}"
        )
    return int(sources)
