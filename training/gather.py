"""Screens the public sources of `sources.toml`, and lays them out for training.

    python -m training.gather SOURCES DATA/train CORPUS

SOURCES holds each clone or unpacked package, under its own name. This needs eSpeak NG,
pyroomacoustics, ONNX Runtime and `silero-vad`.
"""

import argparse
import fnmatch
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyroomacoustics
import scipy.io

from training import screening
from training.voices import faded
from unhiss import UnhissError, read, write
from unhiss.audio import resample
from unhiss.dsp.samples import Floats

RATE = 48_000
_LEAST_PAUSE_DEPTH_DB, _LEAST_FALL_DB, _MOST_CLIPPED = 38, 22, 0.001
_LONGEST_CLIP_SECONDS, _LONGEST_FILE_SECONDS, _LONGEST_ROOM_SECONDS = 60, 1500, 1.5
_WORDS = (
    "the a of and with about through she they you we is was would should measure judge change think"
    " bring watch choose follow open carry speak noisy quiet yellow usual pleasant huge sharp young"
    " voice garden village thousand station music window father evening bridge shoulder paper"
)
_SIMULATED_ROOMS = 200
_LAUGH_SECONDS, _LEAST_LAUGH_DEPTH_DB = 2, 24
# Among the noises of DATA/train, and fit for neither side: one is too like a whisper, and the other
# is a faint voice in loud noise.
_AMBIGUOUS = ("breathing", "dude_miaowing")


def gather_source(kind: str, source: dict[str, Any], root: Path, corpus: Path) -> None:
    name = re.split("[:/]", source["origin"])[1]
    paths = _matching(root / name, source)
    (folder := corpus / kind / name).mkdir(parents=True, exist_ok=True)
    groups: dict[str, list[Path]] = defaultdict(list)
    for number, path in enumerate(paths):
        if kind == "rooms":
            _write_room(folder / f"{path.stem}.flac", *_decode(path))
        elif "talker" in source:
            groups[re.findall(source["talker"], path.as_posix())[-1].lower()].append(path)
        else:
            groups[f"{name}-{number * source.get('parts', 1) // len(paths)}"].append(path)
    kept = sum(_join(folder / f"{group}.flac", kind, clips) for group, clips in groups.items())
    print(f"{kind}/{name}: {len(paths)} files, {kept / 60:.1f} minutes kept", flush=True)


def _matching(folder: Path, source: dict[str, Any]) -> list[Path]:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    return [
        folder / name
        for name in names
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in source["files"])
        and not re.search(source.get("without", "$^"), name)
    ]


def _decode(path: Path) -> tuple[Floats, int]:
    if path.suffix == ".mat":
        return scipy.io.loadmat(path)["h_air"][0].astype(np.float32), 48_000
    audio, rate = read(path)
    return (audio if audio.ndim == 1 else audio[:, 0])[: _LONGEST_CLIP_SECONDS * rate], rate


def _join(target: Path, kind: str, paths: list[Path]) -> float:
    """Write the clips that are fit, at one level, and return their seconds."""
    clips, seconds = [], 0.0
    for clip, rate in _fit_clips(kind, paths):
        clips.append((clip, rate))
        if (seconds := seconds + len(clip) / rate) > _LONGEST_FILE_SECONDS:
            break
    if seconds < 3:
        return 0
    best = min(max(rate for _, rate in clips), RATE)
    audio = np.concatenate([resample(clip / clip.std(), rate, best) for clip, rate in clips])
    _write_normalised(target, audio, best)
    return seconds


def _fit_clips(kind: str, paths: list[Path]) -> Iterator[tuple[Floats, int]]:
    for path in paths:
        try:
            audio, rate = _decode(path)
        except UnhissError:
            continue
        if len(audio) < 0.15 * rate or not audio.any():
            continue
        levels = screening.levels_db(audio, rate)
        if kind == "speech" and (
            screening.pause_depth_db(levels) < _LEAST_PAUSE_DEPTH_DB
            or screening.fastest_fall_db(levels) < _LEAST_FALL_DB
            or screening.clipped_share(audio) > _MOST_CLIPPED
        ):
            continue
        if kind == "noise" and screening.holds_speech(audio / np.abs(audio).max(), rate):
            continue
        heard = np.flatnonzero(levels > -25) / screening.LEVELS_A_SECOND
        clip = audio[round(max(heard[0] - 0.12, 0) * rate) : round((heard[-1] + 0.2) * rate)]
        yield faded(clip - clip.mean(), rate // 200), rate


def _write_normalised(target: Path, audio: Floats, rate: int) -> None:
    write(target, audio * (0.9 / np.abs(audio).max()), rate)


def _write_room(target: Path, response: Floats, rate: int) -> None:
    onset = int(np.argmax(np.abs(response) > 0.3 * np.abs(response).max()))
    response = response[max(onset - rate // 1000, 0) :][: round(_LONGEST_ROOM_SECONDS * rate)]
    _write_normalised(target, resample(response, rate, RATE), RATE)


def simulate_rooms(folder: Path) -> None:
    """Shoeboxes, by the image method."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for number in range(_SIMULATED_ROOMS):
        size, rt60 = rng.uniform((3, 3, 2.4), (10, 8, 4)), rng.uniform(0.2, 1)
        absorption, order = pyroomacoustics.inverse_sabine(rt60, size)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(size, RATE, materials=walls, max_order=min(order, 50))
        talker, anywhere = rng.uniform(0.5, size - 0.5, (2, 3))
        room.add_source(talker).add_microphone(talker + (anywhere - talker) * rng.uniform(0.2, 1))
        room.compute_rir()
        _write_room(folder / f"shoebox-{number}.flac", room.rir[0][0].astype(np.float32), RATE)


def synthesise_speech(folder: Path) -> None:
    """eSpeak NG's voices, reading sentences made at random."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for voice in ("en", "en-us+m3", "en+f3", "de+f2", "es+m1", "fr+f4", "en+klatt", "it+whisper"):
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, f"{number}.wav") for number in range(15)]
            for path in paths:
                manner = ["-p", str(rng.integers(20, 80)), "-s", str(rng.integers(120, 200))]
                sentence = " ".join(rng.choice(_WORDS.split(), rng.integers(6, 14))) + "."
                command = ["espeak-ng", "-v", voice, *manner, "-w", path, sentence]
                subprocess.run(command, check=True)
            _join(folder / f"{voice}.flac", "expressive", paths)


def copy_train(train: Path, corpus: Path) -> None:
    """Those files of `train` that the whole sources have not replaced."""
    for path in sorted([*train.rglob("*.opus"), *train.rglob("*.flac")]):
        if path.stem in _AMBIGUOUS or path.parent.name in ("arctic", "nathalie", "speechocean"):
            continue
        kind = "expressive" if path.stem == "laughing" else path.relative_to(train).parts[0]
        (folder := corpus / kind / path.parent.name).mkdir(parents=True, exist_ok=True)
        if path.stem == "laughing":
            _write_lone_laughs(folder / "laughing.flac", *read(path))
        else:
            shutil.copyfile(path, folder / path.name)


def _write_lone_laughs(target: Path, audio: Floats, rate: int) -> None:
    """One person's laugh has deep gaps. A crowd's has none, and would teach that babble stays."""
    size = _LAUGH_SECONDS * rate
    laughs = [
        faded((stretch - stretch.mean()) / stretch.std(), rate // 200)
        for stretch in audio[: len(audio) // size * size].reshape(-1, size)
        if screening.pause_depth_db(screening.levels_db(stretch, rate)) > _LEAST_LAUGH_DEPTH_DB
    ]
    _write_normalised(target, np.concatenate(laughs), rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sources", "train", "corpus"):
        parser.add_argument(name, type=Path)
    folders = parser.parse_args()
    copy_train(folders.train, folders.corpus)
    listed = tomllib.loads(Path(__file__).with_name("sources.toml").read_text("utf-8"))
    for kind, sources in listed.items():
        for source in sources:
            gather_source(kind, source, folders.sources, folders.corpus)
    synthesise_speech(folders.corpus / "expressive/espeak")
    simulate_rooms(folders.corpus / "rooms/shoeboxes")


if __name__ == "__main__":
    main()
