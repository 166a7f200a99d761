"""Where a track's sound lies on the file's clock, and the gaps in it."""

import itertools
from collections import deque
from collections.abc import Iterator

import av

from unhiss.audio.decoding import JITTER_SECONDS, Decoding, TimedFrame

_LEAST_GAP_SECONDS = 0.015  # under one lost packet
_MOST_SILENT_SECONDS, _MOST_SILENCE_TO_SOUND = 1800, 100
_STEADY_FRAMES = 8


class Timeline:
    """Finds the silence that keeps each word at its time.

    `lead` is the seconds of it before a sound that starts late, and `start` the clock at its
    beginning. What silence does not account for, such as drift, is in `jumps`: (seconds so far,
    seconds that the clock is ahead of that). `skipped` adds up the gaps that were not believed.
    """

    def __init__(self) -> None:
        self.lead = self.start = self.skipped = 0.0
        self.jumps: deque[tuple[float, float]] = deque()

    def gaps(self, decoding: Decoding) -> Iterator[tuple[float, av.AudioFrame]]:
        """Each frame, after the seconds of silence that belong before it."""
        past: deque[float] = deque(maxlen=_STEADY_FRAMES)
        sound = filled = clock = 0.0
        for frame, coming in _with_coming_offsets(decoding.frames()):
            offset = coming[0] - filled
            gap = _gap(past, offset, coming, filled) if past else decoding.lateness()
            # More is a clock that was set, or a wrong number that would fill the disk.
            room = _MOST_SILENT_SECONDS + _MOST_SILENCE_TO_SOUND * sound
            if gap and (filled + gap > room or coming[0] + sound > decoding.stated_end()):
                self.skipped, gap = self.skipped + gap, 0.0
                past.clear()
            filled, offset = filled + gap, offset - gap
            if not sound:
                self.lead, self.start = gap, offset
            if not sound or abs(offset - clock) > JITTER_SECONDS:
                clock = offset
                self.jumps.append((sound + filled if sound else 0.0, clock))
            past.append(offset)
            sound += frame.samples / frame.sample_rate
            yield gap, frame


def _gap(past: deque[float], offset: float, coming: deque[float], filled: float) -> float:
    """A gap lasts; a recorder that stamps its packets late soon catches up."""
    if offset - past[-1] <= _LEAST_GAP_SECONDS:
        return 0.0
    lasting = min(coming) - filled
    return lasting - min(past) if lasting - max(past) > _LEAST_GAP_SECONDS else 0.0


def _with_coming_offsets(
    frames: Iterator[TimedFrame],
) -> Iterator[tuple[av.AudioFrame, deque[float]]]:
    """Each frame, with how far the clock is ahead of the sound at it and at the next few."""
    waiting: deque[av.AudioFrame] = deque()
    offsets: deque[float] = deque()
    sound = offset = 0.0
    for timed in itertools.chain(frames, [None] * _STEADY_FRAMES):
        if timed:
            frame, time = timed
            offset = offset if time is None else time - sound
            sound += frame.samples / frame.sample_rate
            waiting.append(frame)
            offsets.append(offset)
        if len(waiting) > (_STEADY_FRAMES if timed else 0):
            yield waiting.popleft(), offsets
            offsets.popleft()
