"""Processors that work through an estimator of spectra."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from unhiss.dsp.centring import FIELDS, Centring
from unhiss.dsp.samples import Floats, concatenated
from unhiss.dsp.stft import Spectra, Stft

_BATCH_SAMPLES = 131_072  # of frames at once: enough to hide Python's cost, and still in the cache


class Estimate(NamedTuple):
    spectra: Spectra
    findings: Floats  # (frames, arrays, bins): those that the estimator was asked to keep, if any


class Estimator(Protocol):
    """Spectra in, spectra out, frame for frame. It may overwrite those that it is given."""

    latency: int
    """The most frames that it waits for, before it answers a batch."""

    def process(self, spectra: Spectra) -> Iterable[Estimate]: ...
    def flush(self) -> Iterable[Estimate]: ...


class Analysed(NamedTuple):
    """Frames with their means taken out; see `Centring`."""

    spectra: Spectra
    centres: Floats


class Analysis:
    """The frames of a stream. The first ends one hop in, and the last holds the last sample."""

    def __init__(self, stft: Stft, channels: int) -> None:
        self.centring = Centring(stft.window, channels)
        self._stft = stft
        self._held = np.zeros((stft.overlap, channels), np.float32)
        self._batch = max(_BATCH_SAMPLES // (stft.size * channels), 8) * stft.hop

    def latency(self, estimator: Estimator) -> int:
        waiting = estimator.latency and estimator.latency * self._stft.hop + self._batch
        return self._stft.size - 1 + waiting

    def process(self, block: Floats) -> Iterator[Analysed]:
        for start in range(0, len(block), self._batch):
            self._held = np.concatenate([self._held, block[start : start + self._batch]])
            if len(self._held) >= self._stft.size:
                frames = self._stft.cut(self._held)
                self._held = self._held[len(frames) * self._stft.hop :]
                centres = self.centring.remove(frames)
                spectra = self._stft.transform(frames)
                self.centring.note(spectra, centres)
                yield Analysed(spectra, centres)

    def flush(self) -> Iterator[Analysed]:
        return self.process(np.zeros((self._stft.size - 1, self._held.shape[1]), np.float32))


class Spectral:
    """Analysis, the estimator, and synthesis. A DC offset is removed, and silence stays silent."""

    def __init__(self, stft: Stft, estimator: Estimator, channels: int) -> None:
        self._stft, self._estimator, self._channels = stft, estimator, channels
        self._analysis = Analysis(stft, channels)
        self.latency = self._analysis.latency(estimator)
        self._centres = np.zeros((0, channels, FIELDS), np.float32)  # of what the estimator holds
        self._tail = np.zeros((stft.overlap, channels), np.float32)
        self._lead_in, self._owed = stft.overlap, 0

    def process(self, block: Floats) -> Floats:
        self._owed += len(block)
        return self._output(self._run(self._analysis.process(block)))

    def flush(self) -> Floats:
        blocks = self._run(self._analysis.flush())
        return self._output([*blocks, *map(self._synthesise, self._estimator.flush())])

    def _run(self, batches: Iterable[Analysed]) -> list[Floats]:
        blocks: list[Floats] = []
        for spectra, centres in batches:
            self._centres = np.concatenate([self._centres, centres])
            blocks += map(self._synthesise, self._estimator.process(spectra))
        return blocks

    def _output(self, blocks: list[Floats]) -> Floats:
        samples = concatenated(blocks, self._channels)
        lead_in = min(self._lead_in, len(samples))
        output = samples[lead_in : lead_in + self._owed]
        self._lead_in, self._owed = self._lead_in - lead_in, self._owed - len(output)
        return output

    def _synthesise(self, estimate: Estimate) -> Floats:
        frames = self._stft.invert(estimate.spectra)
        self._analysis.centring.restore(frames, estimate.spectra, self._centres)
        self._centres = self._centres[len(frames) :]
        samples, self._tail = self._stft.overlap_add(frames, self._tail)
        return samples


class Findings:
    """What the estimator finds, with no synthesis: `(frames, 1, arrays, bins)`, a row a hop."""

    def __init__(self, stft: Stft, estimator: Estimator, channels: int, arrays: int) -> None:
        self._estimator, self._analysis = estimator, Analysis(stft, channels)
        self.latency = self._analysis.latency(estimator)
        self._nothing = np.zeros((0, arrays, stft.size // 2 + 1), np.float32)

    def process(self, block: Floats) -> Floats:
        return self._rows(self._estimates(self._analysis.process(block)))

    def flush(self) -> Floats:
        return self._rows([*self._estimates(self._analysis.flush()), *self._estimator.flush()])

    def _estimates(self, batches: Iterable[Analysed]) -> Iterator[Estimate]:
        for batch in batches:
            yield from self._estimator.process(batch.spectra)

    def _rows(self, estimates: Iterable[Estimate]) -> Floats:
        return np.concatenate([self._nothing, *(e.findings for e in estimates)])[:, None]
