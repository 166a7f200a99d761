"""Processors that subtract hum where they find it, and pass all other sound bit for bit."""

import functools

import numpy as np

from unhiss.dsp.pairing import Paired, SampleQueue
from unhiss.dsp.processors import Chain, PerChannel, Processor, in_pieces
from unhiss.dsp.runs import run_edges
from unhiss.dsp.samples import Floats, concatenated
from unhiss.production.hum.bypass import Bypass
from unhiss.production.hum.cycles import Amplitudes, Cycles
from unhiss.production.hum.fitting import LOUDER, fit_hum, power_of, significant
from unhiss.production.hum.search import (
    BREATH_SECONDS,
    LEAST_SECONDS,
    PROBE_SECONDS,
    Detection,
    find_hum,
)
from unhiss.production.hum.tracking import Tracker

_CUTS = (32, 2, 2, 0.25)
_LOOK_SECONDS = 2  # between looks at a live stream, once it has begun
_LOOKS_MISSED = 3  # before hum is taken to have stopped


def without_hum(
    denoiser: Processor, rate: int, channels: int, *, least_gain: float, jobs: int | None
) -> Processor:
    """`denoiser`, with the hum taken out first. With no `jobs`, it is live and adds no latency."""
    if jobs is None:
        removers: list[Processor] = [LiveHumRemover(rate) for _ in range(channels)]
    else:
        repair, threads = functools.partial(remove_hum, rate=rate), -(-jobs // channels)
        removers = [
            Bypass(in_pieces(repair, _CUTS, rate, 1, threads), rate) for _ in range(channels)
        ]
    remover = PerChannel(removers) if channels > 1 else removers[0]
    if not least_gain:
        return Chain(remover, denoiser)
    # What must stay of the hum goes round the denoiser, which would lower it a second time.
    hum = SampleQueue(channels)

    def set_aside(before: Floats, after: Floats, _: int) -> Floats:
        hum.add(before - after)
        return after

    def put_back(_: Floats, denoised: Floats, __: int) -> Floats:
        return denoised + np.float32(least_gain) * hum.take(len(denoised))

    return Chain(Paired(remover, channels, set_aside), Paired(denoiser, channels, put_back))


@functools.cache
def compile_kernels() -> None:
    """Now, so that a live stream does not stall when hum is first heard."""
    rate = 2000
    hum = np.sin(2 * np.pi * 50 / rate * np.arange(2 * rate, dtype=np.float32))
    LiveHumRemover(rate).process(hum[:, None])


def remove_hum(samples: Floats, rate: int) -> None:
    """From a piece of one channel, in place."""
    if not (detection := _detect(samples, rate)):
        return
    basis = Cycles(rate, detection.hertz)
    fit = fit_hum(samples, basis, detection)
    amplitudes = significant(fit.amplitudes, fit.precision) * fit.is_present[:, None]
    _spare_held_notes(amplitudes, detection, knots_a_second=rate / basis.hop)
    hum = basis.synthesise(amplitudes, fit.cycles)[: len(samples)]
    is_zero = np.pad(samples == 0, 1)
    hum[is_zero[1:-1] & (is_zero[:-2] | is_zero[2:])] = 0  # digital silence stays silent
    samples -= hum


def _spare_held_notes(amplitudes: Amplitudes, detection: Detection, knots_a_second: float) -> None:
    """A fit follows a note that lies on the hum's harmonics. Such hum is left to the denoiser."""
    power = power_of(amplitudes).sum(axis=1)
    is_louder = power > LOUDER * max(detection.power, np.quantile(power, 0.1))
    for start, stop in run_edges(is_louder).reshape(-1, 2):
        if stop - start < BREATH_SECONDS * knots_a_second:
            amplitudes[start:stop] = 0


def _detect(samples: Floats, rate: int) -> Detection | None:
    """Looks at the two ends and the middle, and only if they hum at all the rest."""
    size = round(PROBE_SECONDS * rate)
    probes = np.array_split(samples, max(len(samples) // size, 1))
    first = {0, len(probes) // 2, len(probes) - 1}
    looks = {at: find_hum(probes[at], rate) for at in first}
    if not any(looks.values()):
        return None
    every = [looks[at] if at in first else find_hum(probe, rate) for at, probe in enumerate(probes)]
    seen = [detection for detection in every if detection]
    lasts = all(every) and len(samples) >= BREATH_SECONDS * rate
    if not (lasts or any(detection.is_sure for detection in seen)):
        return None
    # A held note may fit the other mains, but in fewer looks.
    groups = [(one, [other for other in seen if abs(other.hertz - one.hertz) < 1]) for one in seen]
    best, alike = max(groups, key=lambda g: (g[0].is_sure, len(g[1]), len(g[0].harmonics)))
    return best._replace(
        hertz=float(np.mean([detection.hertz for detection in alike])),
        harmonics=np.unique(np.concatenate([detection.harmonics for detection in alike])),
        power=min(detection.power for detection in alike),
    )


class LiveHumRemover:
    """For one channel. It looks for hum now and then, and between looks follows what it found."""

    latency = 0

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._tracker: Tracker | None = None
        self._size = round(PROBE_SECONDS * rate)
        self._past, self._end = np.zeros(2 * self._size, np.float32), 0
        self._heard, self._next_look = 0, round(LEAST_SECONDS * rate) + 1
        self._seen = self._missed = self._louder = 0  # looks in a row
        self._hum: Floats = np.zeros(0, np.float32)  # predicted, for the rest of this hop

    def process(self, block: Floats) -> Floats:
        parts = []
        while len(block):
            count = len(self._hum) or self._next_look - self._heard
            part, block = block[:count], block[count:]
            self._remember(part[:, 0])
            if len(self._hum):
                hum, self._hum = self._hum[: len(part)], self._hum[len(part) :]
                is_zero = self._past[self._end - len(part) - 1 : self._end] == 0
                part = part - np.where(is_zero[1:] & is_zero[:-1], 0, hum)[:, None]
            parts.append(part)
            if not len(self._hum):
                self._plan()
        return concatenated(parts, 1)

    def flush(self) -> Floats:
        return np.zeros((0, 1), np.float32)

    def _remember(self, samples: Floats) -> None:
        if self._end + len(samples) > len(self._past):
            self._past[: self._size] = self._past[self._end - self._size : self._end]
            self._end = self._size
        self._past[self._end : self._end + len(samples)] = samples
        self._end, self._heard = self._end + len(samples), self._heard + len(samples)

    def _plan(self) -> None:
        past = self._past[max(self._end - self._size, 0) : self._end]
        if self._heard >= self._next_look:
            self._look(past)
        if self._tracker:
            self._hum = self._tracker.predict(past)

    def _look(self, past: Floats) -> None:
        self._next_look = self._heard + min(self._heard // 2, _LOOK_SECONDS * self._rate)
        detection = find_hum(past, self._rate)
        self._seen, self._missed = (self._seen + 1, 0) if detection else (0, self._missed + 1)
        has_lasted = (self._seen - 2) * _LOOK_SECONDS > BREATH_SECONDS
        if detection and (detection.is_sure or has_lasted or self._tracker):
            # A new fit each time mends a lock that an edit or a mute has broken.
            self._follow(Tracker(past, self._rate, detection, self._tracker))
        elif self._missed >= _LOOKS_MISSED:
            self._tracker = None

    def _follow(self, tracker: Tracker) -> None:
        is_louder = self._tracker and tracker.power > LOUDER * self._tracker.power
        self._louder = self._louder + 1 if is_louder else 0
        if not is_louder or self._louder * _LOOK_SECONDS > BREATH_SECONDS:
            self._tracker = tracker
