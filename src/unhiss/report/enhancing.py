"""Surveying recordings while they are enhanced."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.enhancement.files import file_filter
from unhiss.errors import UnhissError
from unhiss.report.page import Report
from unhiss.report.survey import MAX_PASSAGES, Survey

MakeFilter = Callable[[int, int], audio.Filter]


class _Tap:
    """A filter that passes through another, and shows a survey what went in and came out."""

    def __init__(self, make_filter: MakeFilter, passages: int = MAX_PASSAGES) -> None:
        self._make_filter, self._passages = make_filter, passages

    def start(self, rate: int, channels: int) -> "_Tap":
        self._filter = self._make_filter(rate, channels)
        self.survey = Survey(rate, channels, passages=self._passages)
        self._unanswered = [np.zeros((0, channels), np.float32)]
        return self

    def process(self, block: Floats) -> Floats:
        self._unanswered.append(block)
        return self._pair(self._filter.process(block))

    def flush(self) -> Floats:
        return self._pair(self._filter.flush())

    def _pair(self, cleaned: Floats) -> Floats:
        if len(cleaned):
            original = np.concatenate(self._unanswered)
            self.survey.add(original[: len(cleaned)], cleaned)
            self._unanswered = [original[len(cleaned) :]]
        return cleaned


def enhance_shown(
    report: Report,
    source: Path | BinaryIO,
    target: Path | BinaryIO,
    *,
    overwrite: bool,
    progress: Callable[[float, float | None], object] | None,
    raw: audio.RawPcm | None,
    jobs: int | None,
    track: audio.Track = None,
    **options: Any,
) -> audio.Written:
    """`enhance_file`, which also adds the recording to `report`."""
    make_filter = file_filter(source, jobs=jobs, target=target, raw=raw, track=track, **options)
    taps: list[_Tap] = []

    def start(rate: int, channels: int) -> _Tap:
        taps.append(_Tap(make_filter).start(rate, channels))
        return taps[-1]

    written = audio.rewrite(
        source,
        target,
        start,
        track=track,
        overwrite=overwrite,
        progress=progress,
        raw=raw,
        threads=jobs != 1,
    )
    name = source.name if isinstance(source, Path) else "Piped audio"
    for number, tap in enumerate(taps, 1):
        report.add(f"{name}, track {number}" if taps[1:] else name, tap.survey)
    return written


def add_sample(
    report: Report,
    files: Sequence[tuple[str, Path]],
    filter_for: Callable[[Path], MakeFilter],
    track: audio.Track = None,
) -> None:
    """Enhance a few of a corpus's named files, evenly spread, for the report alone.

    A file that fails gives way to the next; the run over all of them will name it.
    """
    report.total, count = len(files), min(len(files), MAX_PASSAGES)
    first = 1 if track == "all" else track
    for part in range(count):
        for name, path in files[part * len(files) // count : (part + 1) * len(files) // count]:
            with suppress(UnhissError), audio.Reader(path, track=first) as reader:
                tap = _Tap(filter_for(path), MAX_PASSAGES // count)
                tap.start(reader.rate, reader.channels)
                for block in reader.blocks():
                    tap.process(block)
                tap.flush()
                report.add(name, tap.survey)
                break
