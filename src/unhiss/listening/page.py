"""Writing a listening test: a page that names no system, and the key that does."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from unhiss.audio import Track
from unhiss.batch.fingerprint import file_digest
from unhiss.errors import FileError, SettingError
from unhiss.listening.clips import MAX_SECONDS, dithered_wav, levelled_versions, match_clips
from unhiss.listening.records import RATINGS_FORMAT, SCALE, VERSION, Key
from unhiss.paths import PathLike
from unhiss.side_outputs import side_output

DEFAULT_CLIPS = 12
MAX_SYSTEMS = 9
MAX_MEGABYTES = 200


@dataclass(frozen=True)
class WrittenTest:
    """Send `page` to the listeners and keep `key`. `notes` say what was left out."""

    page: Path
    key: Path
    notes: tuple[str, ...]


def write_test(
    folders: Sequence[PathLike],
    page: PathLike = "listening.html",
    *,
    clips: int = DEFAULT_CLIPS,
    track: Track = None,
    overwrite: bool = False,
) -> WrittenTest:
    """Write a blind test of at most `clips` clips that are in all of `folders`, one a system.

    The first folder holds the originals: listeners can play them, and rate them unawares too.
    `track` is the sound track of any file that has several.
    """
    from unhiss import pages  # Jinja is too slow to import for every command

    paths, page = [Path(folder) for folder in folders], Path(page)
    if clips < 1:
        raise SettingError(f"a test needs at least one clip, not {clips}")
    systems = _system_names(paths)
    chosen, notes = _choose_clips(paths, clips)
    random = np.random.default_rng()  # unseeded, or the order could be worked out
    key = Key(_code(random), systems, {name: [_code(random) for _ in paths] for name in chosen})
    key_path = page.parent / f"{page.stem}.key.json"

    with (
        pages.claim(page, overwrite=overwrite, made_from=chain(*chosen.values())) as write,
        side_output(key_path, overwrite=overwrite) as partial_key,
    ):
        trials, sounds, shortened, size = [], {}, 0, 0
        for name, files in chosen.items():
            versions, rate, was_cut = levelled_versions(files, track)
            shortened += was_cut
            original, codes = _code(random), key.clips[name]
            trials.append({"original": original, "versions": sorted(codes)})
            for code, version in zip([original, *codes], [versions[0], *versions], strict=True):
                sounds[code] = base64.b64encode(dithered_wav(version, rate, random)).decode()
                size += len(sounds[code])
            if size > MAX_MEGABYTES * 1e6:
                raise FileError(
                    f"{page}: would pass the limit of {MAX_MEGABYTES} MB; "
                    f"use fewer clips, such as --clips {max(len(trials) - 1, 1)}"
                )
        partial_key.write_text(key.text(), encoding="utf-8")
        text = pages.render(
            "listening/page.html",
            header={"format": RATINGS_FORMAT, "version": VERSION, "test": key.test},
            # Codes are random, so their order tells nothing.
            trials=sorted(trials, key=lambda trial: str(trial["original"])),
            sounds=sorted(sounds.items()),
            scale=SCALE,
        )
        write(text)
        if key_path.exists():
            notes.append(f"Kept the earlier key as {_keep(key_path)}, for that page's ratings.")
    if shortened:
        notes.append(f"Cut {shortened} clip(s) to their first {MAX_SECONDS} s.")
    return WrittenTest(page, key_path, tuple(notes))


def _keep(key: Path) -> Path:
    """Copy it to a name that no other key can take: ratings are worthless without theirs."""
    kept = key.with_name(key.name.removesuffix("key.json") + f"{file_digest(key)[:12]}.key.json")
    with side_output(kept, made_from=[key]) as partial:
        partial.write_bytes(key.read_bytes())
    return kept


def _code(random: np.random.Generator) -> str:
    return random.bytes(6).hex()


def _system_names(folders: list[Path]) -> list[str]:
    if not 2 <= len(folders) <= MAX_SYSTEMS:
        raise SettingError(
            f"a test takes 2 to {MAX_SYSTEMS} folders, not {len(folders)}: "
            "the originals first, then one for each system"
        )
    places = [folder.resolve() for folder in folders]
    for folder, place in zip(folders, places, strict=True):
        if places.count(place) > 1:
            raise SettingError(f"{folder}: is given twice; name each folder once")
    names = [folder.name for folder in folders]
    return names if all(names) and len({*names}) == len(names) else list(map(str, folders))


def _choose_clips(folders: list[Path], most: int) -> tuple[dict[str, list[Path]], list[str]]:
    matched, unmatched = match_clips(folders)
    names, notes = list(matched), []
    if unmatched:
        notes.append(
            f"Left out {len(unmatched)} file(s) that are not in every folder, "
            f"such as {unmatched[0]}."
        )
    if len(names) > most:
        notes.append(f"Drew {most} of the {len(names)} clips; --clips sets how many.")
        # At random, as every nth of a corpus may all be at one SNR; but the same each time.
        names = [names[i] for i in np.random.default_rng(0).choice(len(names), most, False)]
    return {name: matched[name] for name in sorted(names)}, notes
