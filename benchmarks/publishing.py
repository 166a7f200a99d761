"""Hum, clipping, levels, loudness and warnings: `python -m benchmarks.publishing DATA`.

It needs the `ffmpeg` command, whose `ebur128` judges the loudness.
"""

import argparse
import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import unhiss
from benchmarks.speed import times_real_time
from unhiss.audio import resample
from unhiss.dsp.samples import Floats

RATE = 16_000
Rows = Iterator[tuple[str, list[float]]]


def talkers(data: Path) -> list[Floats]:
    """Each one's utterances end to end, at an RMS of 0.05."""
    said: dict[str, list[Floats]] = {}
    for path in sorted((data / "eval/talkers").glob("*.flac")):
        said.setdefault(path.name.split("-")[0], []).append(unhiss.read(path)[0])
    joined = map(np.concatenate, said.values())
    return [sound * np.float32(0.05 / sound.std()) for sound in joined]


def hiss(samples: int, rms: float) -> Floats:
    return rms * np.random.default_rng(samples).standard_normal(samples, np.float32)


def decibels(sound: Floats) -> float:
    return float(10 * np.log10(np.mean(np.square(sound, dtype=float)) + 1e-30))


def live(sound: Floats, rate: int, **options: object) -> Floats:
    enhancer = unhiss.Enhancer(rate, **options)
    return np.concatenate([enhancer.process(sound), enhancer.flush()])[enhancer.latency :]


def hum(voices: list[Floats]) -> Rows:
    def fall(clean_up, index: int, start: int) -> float:
        voice, rng = voices[index], np.random.default_rng(index)
        time = np.arange(len(voice)) / RATE
        hertz = (50, 60)[index % 2] + rng.uniform(-0.3, 0.3) + 0.1 * np.sin(2 * np.pi * time / 10)
        phases = np.outer(2 * np.pi * np.cumsum(hertz) / RATE, np.arange(1, 13))
        added = (np.cos(phases + rng.uniform(0, 7, 12)) / np.arange(1, 13)).sum(axis=1)
        added = (added * 0.05 / added.std() * 10 ** (-10 / 20)).astype(np.float32)
        is_speech = np.convolve(voice**2, np.ones(320) / 320, "same") > 0.05**2 / 10
        is_speech[: start * RATE] = False
        error = (clean_up(voice + added, RATE) - clean_up(voice, RATE))[is_speech]
        waves = np.hstack([np.cos(phases), np.sin(phases)])[is_speech]
        return decibels(added) - decibels(waves @ np.linalg.lstsq(waves, error)[0])

    for name, clean_up, start in [
        ("`auto`", unhiss.enhance, 0),
        ("`auto`, with `--no-dehum`", functools.partial(unhiss.enhance, dehum=False), 0),
        ("`classic`", functools.partial(unhiss.enhance, method="classic"), 0),
        ("`auto`, live, after 3 s", live, 3),
    ]:
        falls = [fall(clean_up, index, start) for index in range(len(voices))]
        yield f"Fall of hum under speech, {name}, dB", falls


def clipping(voices: list[Floats]) -> Rows:
    def gain(voice: Floats, **options: object) -> float:
        rail = float(np.quantile(np.abs(voice), 0.99))
        plain, mended = (
            unhiss.enhance(np.clip(voice, -rail, rail), RATE, declip=declip, **options)
            for declip in (False, True)
        )
        before, after = (np.corrcoef(voice, sound)[0, 1] ** 2 for sound in (plain, mended))
        return 10 * np.log10(after / (1 - after) * (1 - before) / before)

    yield "SI-SDR gained by `--declip` alone, dB", [gain(v, max_reduction_db=0) for v in voices]
    yield "The same with denoising, dB", [gain(voice) for voice in voices]


def levelling(voices: list[Floats]) -> Rows:
    apart, lifts, swings = [], ([], []), []
    for loud, quiet in zip(voices, voices[1:] + voices[:1], strict=True):
        turns = [loud, np.zeros(RATE), quiet * 10 ** (-14 / 20), np.zeros(RATE)] * 2
        said = np.concatenate(turns).astype(np.float32)
        said += hiss(len(said), 0.001)
        edges = np.cumsum([len(turn) for turn in turns])[:-1]
        plain, even = (np.split(unhiss.enhance(said, RATE, level=on), edges) for on in (0, 1))
        apart.append(abs(decibels(even[0]) - decibels(even[2])))
        for inside, found in zip((slice(None), slice(RATE // 10, -RATE // 10)), lifts, strict=True):
            before, after = (np.concatenate([p[inside] for p in e[1::2]]) for e in (plain, even))
            found.append(decibels(after) - decibels(before))
        for before, after in zip(plain[:4:2], even[:4:2], strict=True):
            is_voice = np.abs(before) > before.std()
            swings.append(float(np.std(20 * np.log10(after[is_voice] / before[is_voice]))))
    yield "Talkers 14 dB apart, after `--level`, dB", apart
    yield "Rise of the pauses between turns, dB", lifts[0]
    yield "The same, less 0.1 s at each end, dB", lifts[1]
    yield "Standard deviation of the gain within a turn, dB", swings


def loudness(voices: list[Floats], folder: Path) -> Rows:
    errors: dict[str, list[float]] = {"wav": [], "mp3": [], "m4a": [], "opus": []}
    peaks = []
    for index, voice in enumerate(voices[:6]):
        rate, target = (44_100, 48_000)[index % 2], (-14, -16, -23)[index % 3]
        sound = resample(voice, RATE, rate)
        unhiss.write(folder / "in.wav", sound + hiss(len(sound), 0.005), rate)
        for extension, found in errors.items():
            path = folder / f"{index}.{extension}"
            unhiss.enhance_file(folder / "in.wav", path, loudness=target)
            command = ["ffmpeg", "-i", path, "-af", "ebur128=peak=true", "-f", "null", "-"]
            summary = subprocess.run(command, capture_output=True, text=True).stderr
            found.append(float(re.findall(r" I: +(\S+)", summary)[-1]) - target)
            if extension == "wav":
                peaks.append(float(re.findall(r"Peak: +(\S+)", summary)[-1]))
    for extension, found in errors.items():
        yield f"Loudness less its target, .{extension}, LU", found
    yield "True peak, .wav, dB", peaks


def warnings(voices: list[Floats], data: Path, folder: Path) -> Rows:
    noises = [unhiss.read(data / f"eval/noisex/{n}.flac")[0] for n in ("babble", "pink", "white")]
    for snr_db in (-13, 5):
        told = []
        for index, voice in enumerate(voices):
            noise = np.resize(noises[index % 3], len(voice))
            noisy = voice + noise * np.float32(0.05 / noise.std() * 10 ** (-snr_db / 20))
            unhiss.write(folder / "in.wav", np.concatenate([voice, noisy, voice]) / 2, RATE)
            written = unhiss.enhance_file(folder / "in.wav", folder / "out.wav", overwrite=True)
            told.append(float(any("lost" in warning for warning in written.warnings)))
        yield f"Warned of lost speech at {snr_db} dB SNR, 1 for yes", told


def speed(voices: list[Floats], folder: Path) -> Rows:
    said = np.concatenate(voices)
    said += hiss(len(said), 0.005)
    unhiss.write(folder / "in.wav", sound := resample(said, RATE, 48_000), 48_000)

    def cleaning(**options: object):
        paths = folder / "in.wav", folder / "out.wav"
        return lambda *_: unhiss.enhance_file(*paths, jobs=1, overwrite=True, **options)

    every = cleaning(keep=[(0, 5)], declip=True, level=True, loudness=-16)
    plain, all_on = times_real_time({"plain": cleaning(), "all": every}, sound, 48_000).values()
    yield "Time with every option, over that with none", [plain / all_on]
    calls = {
        str(on): functools.partial(unhiss.enhance, method="classic", jobs=1, dehum=on)
        for on in (False, True)
    }
    without, searching = times_real_time(calls, said, RATE).values()
    yield "Time of `classic` at 16 kHz, over that with `--no-dehum`", [without / searching]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    data = parser.parse_args().data
    voices = talkers(data)
    print("| Figure | Least | Mean | Most |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = [hum(voices), clipping(voices), levelling(voices), loudness(voices, folder)]
        for part in [*parts, warnings(voices, data, folder), speed(voices, folder)]:
            for figure, values in part:
                cells = (f"{summary(values):z.2f}" for summary in (min, np.mean, max))
                print(f"| {figure} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
