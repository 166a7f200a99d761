"""The recordings that a user names: files, folders and lists of them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from unhiss.audio.formats import MEDIA_EXTENSIONS
from unhiss.errors import FileError
from unhiss.paths import PathLike, absolute, common_folder, drive_as_folder, real, refused


@dataclass(frozen=True)
class FileJob:
    """A recording, the file that goes with it if any, and why it is bound to fail if it is."""

    path: Path
    partner: Path | None = None
    error: FileError | None = None
    arguments: tuple[object, ...] = ()  # for the function that it is given to, after the paths


class Inputs:
    """Each named file, and the audio and video under each named folder, once and lazily.

    `folders` are those that were named, and `base` is the smallest that holds all the inputs.
    After a pass, `others` counts the files in those folders that are hidden or of another kind.
    """

    def __init__(self, paths: Iterable[PathLike]) -> None:
        self._named = {absolute(path): Path(path) for path in paths}
        self.folders = {full for full in self._named if os.path.isdir(full)}  # noqa: PTH112
        bases = {full if full in self.folders else full.parent for full in self._named}
        self.base = common_folder(bases)
        self.others = 0

    def __iter__(self) -> Iterator[FileJob]:
        self.others = 0
        for full, path in self._outermost():
            if full in self.folders:
                for jobs in self._walk(path, None):
                    yield from jobs
            else:
                yield FileJob(path)

    def paths(self) -> list[Path]:
        """All at once, for work that needs every one: a folder that cannot be read is an error."""
        jobs = list(self)
        if error := next((job.error for job in jobs if job.error), None):
            raise error
        return [job.path for job in jobs]

    def by_folder(self, without: Path | None = None) -> Iterator[list[FileJob]]:
        """The same, a folder's own files at a time. The subfolder `without` is not entered."""
        self.others = 0
        files: dict[Path, list[FileJob]] = {}
        for full, path in self._outermost():
            if full in self.folders:
                yield from self._walk(path, without)
            else:
                files.setdefault(full.parent, []).append(FileJob(path))
        yield from files.values()

    def relative(self, path: Path) -> Path:
        """Its place in the smallest tree that holds all the inputs."""
        full = absolute(path)
        return full.relative_to(self.base) if self.base else drive_as_folder(full)

    def covers(self, path: Path) -> bool:
        """Whether `path` was named, or lies in a folder that was."""
        full = absolute(path)
        return full in self._named or not self.folders.isdisjoint(full.parents)

    def _outermost(self) -> Iterator[tuple[Path, Path]]:
        """What was named, less what a walk of another named folder finds anyway."""
        for full, path in self._named.items():
            holder = next((parent for parent in full.parents if parent in self.folders), None)
            is_hidden = holder and any(map(_is_hidden, full.relative_to(holder).parts))
            can_be_found = full in self.folders or (_is_media(full.name) and os.path.lexists(full))
            if not holder or is_hidden or not can_be_found:
                yield full, path

    def _walk(self, root: Path, without: Path | None) -> Iterator[list[FileJob]]:
        real_root, folders = real(root), [root]
        seen = {*real_root.parents, *([real(without)] if without else [])}
        while folders:
            folder = folders.pop()
            try:
                names, subfolders = self._list(folder)
            except OSError as error:
                yield [FileJob(folder, error=refused(folder, "read", error))]
                continue
            if names:
                yield [FileJob(folder / name) for name in names]
            for subfolder in reversed(subfolders):
                place = real(subfolder)
                is_alias = subfolder.is_symlink() and place.is_relative_to(real_root)
                if place not in seen and not is_alias:
                    seen.add(place)
                    folders.append(subfolder)

    def _list(self, folder: Path) -> tuple[list[str], list[Path]]:
        names, subfolders = [], []
        with os.scandir(folder) as entries:
            for entry in entries:
                is_link = entry.is_symlink()  # a broken one must fail, not go unnoticed
                if os.path.isdir(entry) if is_link else entry.is_dir():  # noqa: PTH112
                    subfolders += [] if _is_hidden(entry.name) else [folder / entry.name]
                elif _is_media(entry.name) and (is_link or entry.is_file()):
                    names.append(entry.name)
                else:
                    self.others += 1
        return sorted(names), sorted(subfolders)


def _is_hidden(name: str) -> bool:
    """Windows keeps the last two at the top of a disk, deleted recordings in the first."""
    return name[0] == "." or name.lower() in ("$recycle.bin", "system volume information")


def _is_media(name: str) -> bool:
    return name[0] != "." and name[name.rfind(".") :].lower() in MEDIA_EXTENSIONS
