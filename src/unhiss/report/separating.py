"""Surveying a separation from its files, as the talkers are put in order only at the end."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from unhiss import audio
from unhiss.audio.resampling import resampled
from unhiss.report.page import Report
from unhiss.report.survey import Survey
from unhiss.report.turns import turn_chart
from unhiss.separation.blocks import cut
from unhiss.separation.microphones import Microphones
from unhiss.separation.turns import Turn

_JUDGED_SAMPLES = 2**22  # over all channels
_PIECE_SAMPLES = 2**13


def add_separated(
    report: Report,
    source: Path,
    talkers: Sequence[Path],
    track: audio.Track = None,
    turns: Sequence[Turn] = (),
) -> None:
    """Show `talkers` beside the microphone of `source` at which they are heard, and their turns."""
    channel = _first_usable_channel(source, track)
    with ExitStack() as files:
        original = files.enter_context(audio.Reader(source, track=track))
        readers = [files.enter_context(audio.Reader(talker)) for talker in talkers]
        survey = Survey(readers[0].rate, 1, talkers=len(talkers))
        heard = (block[:, [channel]] for block in original.blocks())
        streams = [resampled(heard, original.rate, survey.rate, 1)]
        streams += [reader.blocks() for reader in readers]
        # A lossy format may pad the end.
        for pieces in zip(*(cut(stream, _PIECE_SAMPLES) for stream in streams), strict=False):
            length = min(map(len, pieces))
            survey.add(*(piece[:length] for piece in pieces))
    report.facts.append(f"as heard at microphone {channel + 1} of {original.channels}")
    report.add(source.name, survey)
    if turns:
        report.recordings[-1]["turns"] = turn_chart(turns, len(talkers), survey.seconds)


def _first_usable_channel(source: Path, track: audio.Track) -> int:
    with audio.Reader(source, track=track) as reader:
        for piece in cut(reader.blocks(), _JUDGED_SAMPLES // reader.channels):
            if piece.size and (usable := Microphones.of(piece, reader.rate).channels):
                return usable[0]
    return 0
