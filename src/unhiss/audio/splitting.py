"""Writing each channel of a stream to a file of its own."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from unhiss.audio.formats import named_format
from unhiss.audio.recording import Recording
from unhiss.audio.streams import Progress, reported
from unhiss.audio.writer import Writer
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import atomic, check_replaceable, make_folder, os_errors


def split(
    source: Recording,
    blocks: Iterator[Floats],
    channels: int,
    targets: Sequence[Path],
    choose: Callable[[], Sequence[int]],
    *,
    overwrite: bool,
    progress: Progress | None,
) -> list[str]:
    """Write `channels` that were made from `source`, and give notes on what had to change.

    After the last block, `choose` names the channel for each of `targets`, which share a folder.
    Nothing appears until then.
    """
    folder, suffix = targets[0].parent, targets[0].suffix
    for target in targets:
        named_format(target)
        check_replaceable(target, overwrite)
    if folder.is_file():
        raise FileError(f"{folder}: is a file; name a folder")
    make_folder(folder)
    dtype = np.int16 if source.sound.depth in ("s8", "s16") else np.float32
    with (
        os_errors(folder, "written"),
        tempfile.TemporaryDirectory(".part", ".unhiss-", folder) as scratch,
    ):
        drafts = [Path(scratch) / f"{channel}{suffix}" for channel in range(channels)]
        with ExitStack() as files:
            writers = [
                files.enter_context(Writer(draft, source.rate, 1, dtype=dtype, tags=source.tags))
                for draft in drafts
            ]
            for block in reported(blocks, source.rate, source.seconds, progress):
                for writer, samples in zip(writers, block.T, strict=True):
                    writer.write(samples)
        notes = []
        with ExitStack() as files:
            for target, channel in zip(targets, choose(), strict=True):
                naming = atomic(target, overwrite=overwrite, made_from=[source.path])
                partial = files.enter_context(naming)
                shutil.copymode(partial, drafts[channel])  # a private file stays private
                shutil.move(drafts[channel], partial)
                if limited := writers[channel].limited:
                    notes.append(f"{target}: {limited}")
    return notes
