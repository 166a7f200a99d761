"""Scores on the evaluation sets, and checks that the voice comes to no harm."""

from pathlib import Path

import numpy as np
from scipy import signal

import unhiss
from benchmarks.peers import Denoiser
from unhiss.dsp.samples import Floats

SETS = {"voicebank": "*.flac", "dns": "*.flac", "noizeus": "*_sn5.flac", "voicebank48": "*.flac"}
JUDGED_SETS = ("voicebank", "dns", "voicebank48", "real", "meetings")


def pairs(data: Path, name: str, pattern: str = "") -> list[tuple[Floats, Floats, int]]:
    """Clean, noisy and their rate."""
    folder, found = data / "eval" / name, []
    for path in sorted((folder / "noisy").glob(pattern or SETS[name])):
        stem = path.stem.split("_")[0] if name == "noizeus" else path.stem
        found.append((unhiss.read(folder / "clean" / f"{stem}.flac")[0], *unhiss.read(path)))
    if not found:
        raise SystemExit(f"{folder}: no recordings; name the folder that holds eval/")
    return found


def noisy_clips(data: Path, name: str) -> list[tuple[Floats, int]]:
    if name in SETS:
        return [(noisy, rate) for _, noisy, rate in pairs(data, name)]
    return [unhiss.read(path) for path in sorted((data / "eval" / name).glob("*.flac"))]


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


def overlaps(denoise: Denoiser, talkers: list[Floats]) -> str:
    """The SI-SDR of clean voices at once, two and then three, against what went in."""
    length = min(map(len, talkers))
    voices, means = [0.03 * voice[:length] / voice[:length].std() for voice in talkers], []
    for count in (2, 3):
        sums = [sum(voices[at : at + count]) for at in range(len(voices) - count + 1)]
        means.append(clean_si_sdr(denoise, [(mixed, mixed, 16_000) for mixed in sums]))
    return "{:.1f}, {:.1f}".format(*means)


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
