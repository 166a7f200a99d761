"""Finding the same clip in every system's folder, and making its versions alike but for sound."""

import io
import wave
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from unhiss import audio
from unhiss.audio.tracks import if_several
from unhiss.batch.inputs import Inputs
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError

MAX_SECONDS = 20
_MAX_RATE = 48_000
_SPEECH_RMS = 0.1
_PEAK = 0.98


def match_clips(folders: Sequence[Path]) -> tuple[dict[str, list[Path]], list[Path]]:
    """Each clip's file in every folder, by its name in the first; and the files left over."""
    originals, *others = listings = [_sounds_in(folder) for folder in folders]
    versions = {name: [folders[0] / name] for name in originals}
    original_stems = _by_stem(originals)
    for folder, names in zip(folders[1:], others, strict=True):
        exact, stems = set(names), _by_stem(names)
        for name in originals:
            stem = name.with_suffix("")
            found = [n for n in (name, Path(f"{stem}.clean{name.suffix}")) if n in exact][:1]
            if not found and len(original_stems[stem]) == 1:
                found = stems[stem] or stems[Path(f"{stem}.clean")]
            if len(found) == 1:
                versions[name].append(folder / found[0])
    clips = {n.as_posix(): files for n, files in versions.items() if len(files) == len(folders)}
    if not clips:
        raise FileError(
            f"{', '.join(map(str, folders))}: no clip is in all of these; "
            "give a clip the same name in each folder"
        )
    used = {file for files in clips.values() for file in files}
    every = (folder / n for folder, names in zip(folders, listings, strict=True) for n in names)
    return clips, [file for file in every if file not in used]


def _sounds_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FileError(f"{folder}: is not a folder; name one folder of clips for each system")
    return sorted(path.relative_to(folder) for path in Inputs([folder]).paths())


def _by_stem(names: list[Path]) -> defaultdict[Path, list[Path]]:
    stems = defaultdict(list)
    for name in names:
        stems[name.with_suffix("")].append(name)
    return stems


def levelled_versions(
    files: Sequence[Path], track: audio.Track = None
) -> tuple[list[Floats], int, bool]:
    """The files at one rate, length, channel count and speech level; that rate; if any was cut."""
    sounds, rates, cut = zip(*(_opening(file, track) for file in files), strict=True)
    rate = min(max(rates), _MAX_RATE)
    stereo = all(sound.shape[1] == 2 for sound in sounds)
    versions = [
        audio.resample(sound if stereo else loudest_channel(sound), own_rate, rate)
        for sound, own_rate in zip(sounds, rates, strict=True)
    ]
    length = max(map(len, versions))
    versions = [np.pad(version, ((0, length - len(version)), (0, 0))) for version in versions]
    versions = [version * (_SPEECH_RMS / _speech_rms(version, rate)) for version in versions]
    peak = max(_PEAK, *(float(np.abs(version).max()) for version in versions))
    return [version * np.float32(_PEAK / peak) for version in versions], rate, any(cut)


def loudest_channel(sound: Floats) -> Floats:
    return sound[:, [int(sound.var(axis=0).argmax())]]


def _opening(file: Path, track: audio.Track) -> tuple[Floats, int, bool]:
    with audio.Reader(file, track=if_several(file, track)) as reader:
        sound, most = np.concatenate([*reader.opening(MAX_SECONDS + 1)]), MAX_SECONDS * reader.rate
    if len(sound) < reader.rate / 10:
        raise FileError(f"{file}: is under 0.1 s long, too short to rate; take it out")
    return sound[:most], reader.rate, len(sound) > most


def _speech_rms(sound: Floats, rate: int) -> float:
    """Over the loudest fifth of 50 ms frames, so that removing noise hardly changes it."""
    size = rate // 20
    frames = sound[: len(sound) // size * size].reshape(-1, size, sound.shape[1])
    power = np.sort(frames.var(axis=1, dtype=np.float64).mean(axis=1))
    return float(np.sqrt(power[len(power) * 4 // 5 :].mean())) or 1.0


def dithered_wav(sound: Floats, rate: int, random: np.random.Generator) -> bytes:
    """Uncompressed, so that sizes tell nothing; dithered, so that a copy has other bytes."""
    steps = np.rint(sound * 32767 + random.triangular(-1, 0, 1, sound.shape))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((sound.shape[1], 2, rate, len(sound), "NONE", ""))
        writer.writeframes(steps.astype(np.int16).tobytes())
    return file.getvalue()
