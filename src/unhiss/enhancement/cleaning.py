"""One file's way through the options: in one pass, or in two where its level is to be set."""

import functools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from unhiss import audio
from unhiss.audio.formats import each_track
from unhiss.audio.streams import Progress, filtered, reported
from unhiss.dsp.pairing import Paired
from unhiss.dsp.processors import Chain, Processor
from unhiss.dsp.samples import Floats
from unhiss.enhancement.options import Options
from unhiss.paths import PathLike, can_seek, check_replaceable, os_errors
from unhiss.production.audit import Audit, Audited
from unhiss.production.meter import channel_weights
from unhiss.production.spool import Spool

if TYPE_CHECKING:
    from unhiss.audio import Reader

Watcher = Callable[[Floats, Floats], object]
"""Is shown the same stretch of sound, before and after."""
Watch = Callable[[Audit], Watcher]
"""Is given each track's audit, before any sound."""

_SECOND_PASS = 0.2  # of the time, for the sake of progress
_CLIPPED = "The recording is clipped; --declip rebuilds its peaks."


@dataclass(frozen=True)
class Enhanced:
    """Where the result went (None for a pipe), and sentences for whoever made it.

    `notes` are on what could not be kept or done, and `warnings` on what to listen to.
    """

    path: Path | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass
class Cleaning:
    """The arguments are those of `enhance_file`. Call `write` or `listen`, once."""

    source: PathLike | BinaryIO
    options: Options
    track: audio.Track = None
    jobs: int | None = None
    raw: audio.RawPcm | None = None
    watch: Watch | None = None

    def __post_init__(self) -> None:
        self._audits: list[Audit] = []
        self._notes: list[str] = []
        self._start = 0  # of the sound, in a file object

    def write(
        self,
        target: PathLike | BinaryIO,
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
        before_naming: Callable[[Path], object] | None = None,
    ) -> Enhanced:
        path = Path(target) if isinstance(target, str | os.PathLike) else None
        tracks, is_pipe = each_track(self.track), _is_pipe(self.source)
        is_twice = self.options.sets_level or (self.options.declip and not is_pipe)

        def folder() -> Path:
            """A system's temporary folder may be small, held in memory, or missing."""
            return path.parent if path else Path(tempfile.gettempdir())

        def start(rate: int, channels: int) -> Processor:
            if not is_twice:
                return self._first_pass(rate, channels, next(tracks), is_pipe and not path)
            spool = cleanup.enter_context(closing(Spool(channels, folder())))
            shown = progress if not self._audits else None
            return Chain(spool, self._mastering(next(tracks), spool, path, shown))

        def in_second_pass(done: float, total: float | None) -> None:
            assert progress
            progress(total - _SECOND_PASS * (total - done) if total else done, total)

        with ExitStack() as cleanup:
            if is_twice and is_pipe:
                if path:  # now, and not once the pipe is spent
                    check_replaceable(path, overwrite)
                self.source = cleanup.enter_context(_copy_of(self.source, folder()))
            if is_twice and not isinstance(self.source, str | os.PathLike):
                self._start = self.source.tell()
            written = audio.rewrite(
                self.source,
                target,
                start,
                track=self.track,
                overwrite=overwrite,
                progress=in_second_pass if progress and is_twice else progress,
                raw=self.raw,
                threads=self.jobs != 1,
                before_naming=before_naming,
            )
        notes = dict.fromkeys([*written.notes, *self.notes])
        return Enhanced(written.path, tuple(notes), (*self.losses, *self.advice))

    def listen(self) -> None:
        """The first pass over the first track, for `watch` alone."""
        track = next(each_track(self.track))
        with self._reader(track) as reader:
            first = self._first_pass(reader.rate, reader.channels, track)
            for _ in filtered(reader.blocks(), first):
                pass

    @functools.cached_property
    def audited(self) -> list[Audited]:
        """For each track. This and what follows are ready once all the sound has passed."""
        return [audit.finish() for audit in self._audits]

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self._notes)
        if any(start >= each.seconds for start, _ in self.options.keep for each in self.audited):
            notes.append("A stretch to keep starts after the recording has ended.")
        return tuple(notes)

    @property
    def losses(self) -> tuple[str, ...]:
        losses = [(number, each.loss) for number, each in enumerate(self.audited, 1) if each.loss]
        return tuple(f"Track {n}: {loss}" if self.audited[1:] else loss for n, loss in losses)

    @property
    def advice(self) -> tuple[str, ...]:
        is_clipped = any(each.is_clipped for each in self.audited)
        return (_CLIPPED,) if is_clipped and not self.options.declip else ()

    def _first_pass(
        self, rate: int, channels: int, track: audio.Track, is_live: bool = False
    ) -> Processor:
        def recording() -> Iterator[Floats]:
            with self._reader(track) as reader:
                yield from reader.blocks()

        can_reread = isinstance(self.source, str | os.PathLike) and not _is_pipe(self.source)
        denoiser = self.options.denoiser(rate, channels, recording if can_reread else None)
        self._audits.append(audit := Audit(rate, channels, self.options.keep))
        watchers = [audit.add, self.watch(audit)] if self.watch else [audit.add]

        def show(original: Floats, cleaned: Floats, _: int) -> Floats:
            for watcher in watchers:
                watcher(original, cleaned)
            return cleaned

        return Paired(self.options.cleaner(denoiser, self.jobs, is_live=is_live), channels, show)

    def _mastering(
        self, track: audio.Track, spool: Spool, target: Path | None, progress: Progress | None
    ) -> Processor:
        """Makes the whole first pass, into `spool`, and plans the second."""
        from unhiss.production.codec import Codec  # PyAV is slow to import

        with self._reader(track) as reader:
            rate, codec = reader.rate, Codec(reader, target, self.raw)
            weights = channel_weights([channel.name for channel in reader.sound.layout.channels])
            blocks = filtered(reader.blocks(), self._first_pass(rate, reader.channels, track))
            if progress:
                share = 1 - _SECOND_PASS
                blocks = reported(blocks, rate, reader.seconds, lambda s, t: progress(share * s, t))
            for block in blocks:
                spool.add(block)
        loss_db = 0 if self.options.loudness is None else codec.loss_db(spool, weights)
        mastering = self.options.mastering(
            spool, rate, weights, has_full_scale=codec.has_full_scale, loss_db=loss_db
        )
        self._notes += mastering.notes
        return mastering.processor

    @contextmanager
    def _reader(self, track: audio.Track) -> Iterator["Reader"]:
        """A second one, which leaves a file object where the first had it."""
        with ExitStack() as cleanup:
            if not isinstance(self.source, str | os.PathLike):
                cleanup.callback(self.source.seek, self.source.tell())
                self.source.seek(self._start)
            yield cleanup.enter_context(audio.Reader(self.source, raw=self.raw, track=track))


def _is_pipe(source: PathLike | BinaryIO) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.exists(source) and not Path(source).is_file()  # noqa: PTH110
    return hasattr(source, "seekable") and not can_seek(source)


@contextmanager
def _copy_of(pipe: PathLike | BinaryIO, folder: Path) -> Iterator[BinaryIO]:
    """All that `pipe` gives, in a file with no name."""
    with ExitStack() as cleanup:
        if isinstance(pipe, str | os.PathLike):
            with os_errors(pipe, "read"):
                pipe = cleanup.enter_context(Path(pipe).open("rb"))
        with os_errors(folder, "written"):
            copy = cleanup.enter_context(tempfile.TemporaryFile(dir=folder))
            # `Reader` takes a file that is past its start for a pipe, whose header may lie.
            copy.write(b"\0")
            shutil.copyfileobj(pipe, copy)
            copy.seek(1)
            if os.chmod in os.supports_fd:  # or the output would be made private like it
                os.chmod(copy.fileno(), 0o666)  # noqa: PTH101
        yield copy
