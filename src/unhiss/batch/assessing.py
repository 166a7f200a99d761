"""From lines of a manifest to jobs, and from their assessments to its rows again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from unhiss.assessment.files import Segment
from unhiss.assessment.result import Assessment
from unhiss.audio import Track
from unhiss.batch.inputs import FileJob
from unhiss.batch.manifests import PATH_KEY, Line
from unhiss.errors import FileError

Row = dict[str, Any]
Source = tuple[Path, Track]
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
_OWN_KEYS = ("track", "channel", *FIGURES, "fault", "speech", "error")
_SLACK_SECONDS = 0.1  # by which a duration may pass the file's end, as lossy files differ


def columns(lines: Iterable[Line]) -> list[str]:
    passed = (key for line in lines for key in passed_keys(line) if key not in _OWN_KEYS)
    return list(dict.fromkeys([PATH_KEY, *passed, "duration", *_OWN_KEYS]))


def file_jobs(lines: Iterable[Line], track: Track) -> list[FileJob]:
    """One for each file and track, so that a long one is read once for all its segments."""
    segments: defaultdict[Source, list[Segment]] = defaultdict(list)
    for line in lines:
        if not line.error:
            segments[_source(line, track)].append(_segment(line))
    return [FileJob(path, arguments=(own, taken)) for (path, taken), own in segments.items()]


def in_order(
    lines: Sequence[Line], track: Track, outcomes: Iterator[Outcome]
) -> Iterator[tuple[Line, list[Row] | FileError]]:
    """Each line with its rows. The `outcomes` are those of `file_jobs`, and are drawn as needed."""
    last_lines = {_source(line, track): line for line in lines if not line.error}
    held: dict[Source, Outcome] = {}
    for line in lines:
        if line.error:
            yield line, line.error
            continue
        source = _source(line, track)
        outcome = held.pop(source) if source in held else next(outcomes)
        if last_lines[source] is not line:
            held[source] = outcome
        yield line, outcome if isinstance(outcome, FileError) else _rows(line, source[1], outcome)


def passed_keys(line: Line) -> Row:
    """An earlier assessment's keys give way. Anyone else's of the same name gain a prefix."""
    keys = dict(line.keys or ({} if line.error else {PATH_KEY: line.path}))
    if _is_assessed(line):
        return {key: keys[key] for key in keys if key not in _OWN_KEYS}
    return {f"input_{key}" if key in _OWN_KEYS else key: value for key, value in keys.items()}


def _rows(
    line: Line, track: Track, found: dict[Segment, list[Assessment]]
) -> list[Row] | FileError:
    if (segment := _segment(line)) not in found:
        return FileError(f"{line.path}: ends before the offset of {segment.offset} s")
    taken = {"track": track} if track else {}
    rows = [_row(line, number, one) | taken for number, one in enumerate(found[segment], 1)]
    chosen = [row for row in rows if row["channel"] == line.keys.get("channel")]
    return chosen if chosen and _is_assessed(line) else rows


def _row(line: Line, channel: int, assessment: Assessment) -> Row:
    row = passed_keys(line)
    if not 0 < (row.get("duration") or 0) < assessment.seconds + _SLACK_SECONDS:
        row["duration"] = round(assessment.seconds, 6)
    for key, decimals in FIGURES.items():
        if (value := getattr(assessment, key)) is not None:
            row[key] = round(value, decimals)
        elif key != "dnsmos":
            row[key] = None
    return row | {"channel": channel, "fault": assessment.fault, "speech": assessment.speech}


def _source(line: Line, track: Track) -> Source:
    """With no `track`, a row of an earlier assessment keeps its own."""
    own = line.keys.get("track") if _is_assessed(line) else None
    return Path(line.path), track or (own if own == "all" or isinstance(own, int) else None)


def _segment(line: Line) -> Segment:
    return Segment(line.keys.get("offset") or 0, line.keys.get("duration") or None)


def _is_assessed(line: Line) -> bool:
    """Whether its keys are a row that was written here."""
    return line.has_failed or {"channel", "snr_db", "snr_low_db", "fault"} <= line.keys.keys()
