"""How right and how fast `assess` is: `python -m benchmarks.assessment DATA`."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

import unhiss
from benchmarks import quality, speed
from benchmarks.rooms import RATE, room_response
from unhiss.audio import resample
from unhiss.dsp.samples import Floats
from unhiss.snr.estimate import decibels

Stretches = list[tuple[float, float]]
Marks = NDArray[np.bool_]  # of each 10 ms

_AUDIBLE_HZ = 26
_MARKS_A_SECOND = 100


def band(audio: Floats, rate: int, low: float, high: float) -> Floats:
    hertz = np.fft.rfftfreq(2 * len(audio), 1 / rate)
    spectrum = np.fft.rfft(audio, 2 * len(audio)) * ((low <= hertz) & (hertz < high))
    return np.fft.irfft(spectrum)[: len(audio)].astype(np.float32)


def snr_row(pairs: list[tuple[Floats, Floats, int]]) -> str:
    errors, held = [], []
    for clean, noisy, rate in pairs:
        speech, noise = (
            band(x - x.mean(), rate, _AUDIBLE_HZ, rate) for x in (clean, noisy - clean)
        )
        truth, found = decibels(speech.var() / noise.var()), unhiss.assess(noisy, rate)
        errors.append(found.snr_db - truth)
        held.append(found.snr_low_db <= truth <= found.snr_high_db)
    return f"{np.abs(errors).mean():.2f} dB (bias {np.mean(errors):+.1f}), {np.mean(held):.0%}"


def rumble_row(voices: list[Floats]) -> str:
    rng, changes = np.random.default_rng(0), []
    for voice in voices:
        noise = band(rng.standard_normal(3 * len(voice)), RATE, 1, 20)[len(voice) : -len(voice)]
        tone = np.cos(2 * np.pi * 15 / RATE * np.arange(len(voice)))
        before = unhiss.assess(voice, RATE).snr_db
        after = [unhiss.assess(unhiss.mix(voice, x, 0), RATE).snr_db for x in (noise, tone)]
        changes += list(np.abs(np.subtract(after, before)))
    return f"{np.mean(changes):.2f} dB, and at most {max(changes):.2f}"


def marks_of(stretches: Stretches, count: int) -> Marks:
    """With pauses under 0.2 s closed."""
    marks = np.zeros(count, bool)
    for start, stop in stretches:
        marks[round(start * _MARKS_A_SECOND) : round(stop * _MARKS_A_SECOND)] = True
    return _closed(marks)


def _closed(marks: Marks) -> Marks:
    return ndimage.grey_closing(marks, _MARKS_A_SECOND // 5, mode="nearest") | marks


def in_changing_noise(voices: list[Floats], noises: list[Floats]) -> list[tuple[Floats, Marks]]:
    """Four voices in turn, with pauses of 0.5 to 3 s. Speech is what is within 30 dB of a voice's
    loudest 10 ms. The noise is 5 dB under it, and changes kind, and level by ±4 dB, every 3 s."""
    rng, hop, cases = np.random.default_rng(0), RATE // _MARKS_A_SECOND, []
    for first in range(0, len(voices) - 3, 4):
        parts, marks = [], []
        for voice in voices[first : first + 4]:
            voice = np.pad(voice[: len(voice) // hop * hop], (hop * rng.integers(50, 300), 0))
            power = band(voice, RATE, 80, RATE).reshape(-1, hop).var(axis=1)
            marks.append(_closed(power > 1e-3 * power.max()))
            parts.append(voice / np.sqrt(power[marks[-1]].mean()))
        clean, pieces = np.concatenate(parts), []
        for _ in range(len(clean) // (3 * RATE) + 1):
            piece = np.roll(noises[rng.integers(len(noises))], rng.integers(1 << 20))[: 3 * RATE]
            pieces.append(piece / (piece.std() + 1e-9) * 10 ** rng.uniform(-0.2, 0.2))
        noise = np.resize(np.concatenate(pieces), len(clean))
        noisy = 0.05 * (clean + noise / noise.std() * 10 ** (-5 / 20))
        cases.append((noisy.astype(np.float32), np.concatenate(marks)))
    return cases


def meetings(data: Path) -> list[tuple[Floats, Marks]]:
    cases = []
    for path in sorted((data / "eval/meetings").glob("*.flac")):
        audio = unhiss.read(path)[0]
        turns = [line.split() for line in path.with_suffix(".rttm").read_text("utf-8").splitlines()]
        stretches = [(float(turn[3]), float(turn[3]) + float(turn[4])) for turn in turns]
        cases.append((audio, marks_of(stretches, len(audio) * _MARKS_A_SECOND // RATE)))
    return cases


def silero() -> Callable[[Floats], Stretches]:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model = load_silero_vad()
    return lambda audio: [
        (one["start"] / RATE, one["end"] / RATE)
        for one in get_speech_timestamps(torch.tensor(audio), model)
    ]


def activity_row(cases: list[tuple[Floats, Marks]]) -> str:
    detectors = {"unhiss": lambda audio: unhiss.assess(audio, RATE).speech, "Silero VAD": silero()}
    truth, cells = np.concatenate([marks for _, marks in cases]), []
    for name, detect in detectors.items():
        found = np.concatenate([marks_of(detect(audio), len(marks)) for audio, marks in cases])
        cells.append(f"{name} {np.mean(found != truth):.1%} ({np.mean(truth > found):.1%} missed)")
    return ", ".join(cells)


def clarity_row(voices: list[Floats], noise: Floats) -> str:
    rng, errors = np.random.default_rng(1), []
    for voice, rt60 in zip(voices, np.linspace(0.25, 1, len(voices)), strict=True):
        response = room_response(rng, rt60)
        onset = np.argmax(np.abs(response) > 0.3 * np.abs(response).max())
        early, late = (part @ part for part in np.split(response, [onset + RATE // 20]))
        noisy = unhiss.mix(signal.fftconvolve(voice, response)[: len(voice)], noise, 20)
        errors.append(unhiss.assess(noisy, RATE).clarity_db - decibels(early / late))
    return f"{np.abs(errors).mean():.1f} dB (bias {np.mean(errors):+.1f})"


def bandwidth_row(voices: list[Floats], rate: int, top_hz: float) -> str:
    """Through `rate`, to 48 kHz in 16 bits."""
    found = []
    for voice in voices:
        narrow = band(resample(0.05 * voice / voice.std(), RATE, rate), rate, 0, top_hz)
        stored = np.rint(32767 * resample(narrow, rate, 48_000)).astype(np.int16)
        found.append(unhiss.assess(stored, 48_000).bandwidth_hz)
    near = np.mean(np.abs(np.divide(found, top_hz) - 1) <= 0.1)
    return f"{min(found):.0f} to {max(found):.0f} Hz; {near:.0%} within 10 %"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.assessment", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    data = parser.parse_args().data
    sets = {name: quality.pairs(data, name, "*.flac") for name in ("voicebank", "dns", "noizeus")}
    talkers, noises = (
        [unhiss.read(path)[0] for path in sorted((data / folder).glob("*.flac"))]
        for folder in ("eval/talkers", "eval/noisex")
    )
    clean = [pair[0] for pair in sets["dns"][:12] + sets["voicebank"][::3]]
    every_noise = noises + [noisy - voice for voice, noisy, _ in sets["dns"]]

    def show(name: str, figure: str) -> None:
        print(f"| {name} | {figure} |", flush=True)

    for name, pairs in sets.items():
        show(f"SNR on {name}: mean error, truth in the interval", snr_row(pairs))
    show("Its change with rumble", rumble_row(clean[::3]))
    show("Speech or not, in changing noise", activity_row(in_changing_noise(clean, every_noise)))
    show("Speech or not, in meetings", activity_row(meetings(data)))
    show("C50: mean error", clarity_row(talkers, noises[2]))
    show("Bandwidth of 3,400 Hz", bandwidth_row(talkers, 8000, 3400))
    show("Bandwidth of 5,512 Hz", bandwidth_row(talkers, 11_025, 5512))
    for rate in (16_000, 48_000):
        calls = {"enhance": unhiss.enhance, "assess": unhiss.assess}
        enhance, assess = speed.times_real_time(calls, speed.recording(data, rate), rate).values()
        show(f"Time over that of enhance, {rate // 1000} kHz", f"{enhance / assess:.2f}")


if __name__ == "__main__":
    main()
