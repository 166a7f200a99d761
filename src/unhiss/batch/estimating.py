"""Estimating the SNR of one file of a corpus, track by track."""

from collections.abc import Sequence
from pathlib import Path

from unhiss.audio import Track
from unhiss.audio.streams import Progress
from unhiss.audio.tracks import tracks_of
from unhiss.snr import SnrClassifier, SnrEstimate, estimate_snr_file


def estimate_tracks(
    path: Path, *, method: str | SnrClassifier, track: Track, progress: Progress | None = None
) -> tuple[list[SnrEstimate], tuple[str, ...]]:
    """An estimate for each track that is taken, and a note if there was a choice."""
    found = tracks_of(path)
    taken: Sequence[Track] = range(1, found.total + 1) if track == "all" else [track]
    estimates = [estimate_snr_file(path, method=method, track=n, progress=progress) for n in taken]
    return estimates, () if track else found.notes
