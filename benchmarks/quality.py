"""Scores on the evaluation sets, and checks that the voice comes to no harm."""

from pathlib import Path

import numpy as np
from scipy import signal

import unhiss
from benchmarks.peers import Denoiser
from unhiss.dsp.samples import Floats

SETS = {"voicebank": "*.flac", "dns": "*.flac", "noizeus": "*_sn5.flac"}


def pairs(data: Path, name: str) -> list[tuple[Floats, Floats, int]]:
    """Clean, noisy and their rate."""
    folder, found = data / "eval" / name, []
    for path in sorted((folder / "noisy").glob(SETS[name])):
        stem = path.stem.split("_")[0] if name == "noizeus" else path.stem
        found.append((unhiss.read(folder / "clean" / f"{stem}.flac")[0], *unhiss.read(path)))
    if not found:
        raise SystemExit(f"{folder}: no recordings; name the folder that holds eval/")
    return found


def mean_scores(denoise: Denoiser, recordings: list[tuple[Floats, Floats, int]]) -> str:
    scores = [
        unhiss.score(
            clean, denoise(noisy, rate), rate, measures=["pesq", "stoi", "si_sdr"], align=False
        )
        for clean, noisy, rate in recordings
    ]
    return "{:.2f} / {:.3f} / {:.1f}".format(*np.mean([list(s.values()) for s in scores], axis=0))


def clean_si_sdr(denoise: Denoiser, recordings: list[tuple[Floats, Floats, int]]) -> float:
    """Of clean speech after `denoise`, against what went in."""
    cleans = {clean.tobytes(): (clean, rate) for clean, _, rate in recordings}.values()
    scores = [
        unhiss.score(clean, denoise(clean, rate), rate, measures="si_sdr", align=False)["si_sdr"]
        for clean, rate in cleans
    ]
    return float(np.mean(scores))


def treble_losses(denoise: Denoiser, data: Path) -> tuple[float, float]:
    """In dB above 8 kHz, for full-band speech in white noise at 15 dB: what the pauses lose, and
    what the strong fricatives (frames where the voice is 6 dB over the noise there) lose."""
    rng, frames = np.random.default_rng(0), []
    for path in sorted((data / "eval/fullband").glob("*.flac")):
        clean, rate = unhiss.read(path)
        noisy = unhiss.mix(clean, rng.standard_normal(len(clean)), 15)
        frequency, _, spectra = signal.stft([clean, noisy, denoise(noisy, rate)], rate, nperseg=960)
        power = np.abs(spectra) ** 2
        is_pause = power[0].sum(axis=0) < 1e-3 * power[0].sum(axis=0).max()
        voice, heard, kept = power[:, frequency > 8000].sum(axis=1)
        frames.append([voice, heard, kept, is_pause, voice > 4 * np.mean(heard - voice)])
    voice, heard, kept, pause, fricative = np.concatenate(frames, axis=1)
    return (
        10 * np.log10((heard @ pause) / (kept @ pause)),
        10 * np.log10((voice @ fricative) / (kept @ fricative)),
    )
