"""From lines of a manifest to jobs, and from their assessments to its rows again."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from unhiss.assessment.files import Segment
from unhiss.assessment.result import Assessment
from unhiss.batch.inputs import FileJob
from unhiss.batch.manifests import PATH_KEY, Line
from unhiss.errors import FileError

Row = dict[str, Any]
Outcome = dict[Segment, list[Assessment]] | FileError

# Each figure, and its decimals.
FIGURES = {
    "snr_db": 2,
    "snr_low_db": 2,
    "snr_high_db": 2,
    "speech_share": 3,
    "clarity_db": 1,
    "bandwidth_hz": None,
    "loudness_lufs": 1,
    "clipped_share": 5,
    "hum_hz": None,
    "hum_db": 1,
    "dnsmos": 2,
}
_OWN_KEYS = ("channel", *FIGURES, "fault", "speech", "error")


def columns(lines: Iterable[Line]) -> list[str]:
    passed = (key for line in lines for key in passed_keys(line) if key not in _OWN_KEYS)
    return list(dict.fromkeys([PATH_KEY, *passed, "duration", *_OWN_KEYS]))


def file_jobs(lines: Iterable[Line]) -> list[FileJob]:
    """One for each file, so that a long one is read once for all its segments."""
    segments: defaultdict[Path, list[Segment]] = defaultdict(list)
    for line in lines:
        if not line.error:
            segments[Path(line.path)].append(_segment(line))
    return [FileJob(path, arguments=(its_own,)) for path, its_own in segments.items()]


def in_order(
    lines: Sequence[Line], outcomes: Iterable[tuple[Path, Outcome]]
) -> Iterator[tuple[Line, list[Row] | FileError]]:
    """Each line with its rows, as soon as the lines before it have theirs."""
    last_lines = {Path(line.path): line for line in lines if not line.error}
    waiting, arriving, held = deque(lines), iter(outcomes), dict[Path, Outcome]()
    while waiting:
        line = waiting[0]
        if line.error:
            yield waiting.popleft(), line.error
        elif (path := Path(line.path)) in held:
            yield (
                waiting.popleft(),
                _rows(line, held.pop(path) if last_lines[path] is line else held[path]),
            )
        else:
            held.update([next(arriving)])


def passed_keys(line: Line) -> Row:
    """An earlier assessment's keys give way. Anyone else's of the same name gain a prefix."""
    keys = dict(line.keys or ({} if line.error else {PATH_KEY: line.path}))
    if _is_assessed(line):
        return {key: keys[key] for key in keys if key not in _OWN_KEYS}
    return {f"input_{key}" if key in _OWN_KEYS else key: value for key, value in keys.items()}


def _rows(line: Line, outcome: Outcome) -> list[Row] | FileError:
    if isinstance(outcome, FileError):
        return outcome
    if (segment := _segment(line)) not in outcome:
        return FileError(f"{line.path}: ends before the offset of {segment.offset} s")
    rows = [_row(line, number, one) for number, one in enumerate(outcome[segment], 1)]
    chosen = [row for row in rows if row["channel"] == line.keys.get("channel")]
    return chosen if chosen and _is_assessed(line) else rows


def _row(line: Line, channel: int, assessment: Assessment) -> Row:
    row = passed_keys(line)
    row["duration"] = row.get("duration") or round(assessment.seconds, 6)
    for key, decimals in FIGURES.items():
        if (value := getattr(assessment, key)) is not None:
            row[key] = round(value, decimals)
        elif key != "dnsmos":
            row[key] = None
    return row | {"channel": channel, "fault": assessment.fault, "speech": assessment.speech}


def _segment(line: Line) -> Segment:
    return Segment(line.keys.get("offset") or 0, line.keys.get("duration") or None)


def _is_assessed(line: Line) -> bool:
    is_failure = str(line.keys.get("error")).startswith(f"{line.keys.get(PATH_KEY)}: ")
    return is_failure or {"snr_db", "fault"} <= line.keys.keys()
