"""Run the experiment with your functions: `python experiment.py starter.py SPEECH_FOLDER`."""

import argparse
import runpy
from pathlib import Path

import numpy as np

import unhiss
from unhiss.audio import MEDIA_EXTENSIONS, resample

RATE = 8000
CLIP, CLIPS_A_TALKER = round(3.5 * RATE), 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path, help="your copy of starter.py")
parser.add_argument("speech", type=Path, help="a folder of clean speech, a file for each talker")
parser.add_argument("--talkers", type=int, default=10)
parser.add_argument("--size", type=int, default=16, help="codewords in each codebook")
parser.add_argument("--step", type=int, choices=range(1, 11), default=1, help="dB between SNRs")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
work = runpy.run_path(str(options.file))

talkers = []
for path in sorted(options.speech.rglob("[!.]*")):
    if path.suffix.lower() in MEDIA_EXTENSIONS and len(talkers) < options.talkers:
        try:
            audio, rate = unhiss.read(path)
        except unhiss.UnhissError as error:
            parser.error(str(error))
        mono = resample(audio.mean(axis=1) if audio.ndim == 2 else audio, rate, RATE).astype(float)
        if (count := min(len(mono) // CLIP, CLIPS_A_TALKER)) >= 2:
            talkers.append(np.array_split(mono[: count * CLIP].reshape(count, CLIP), 2))
if not talkers:
    parser.error(f"{options.speech} has no recording of 7 s or more")
training, testing = (list(np.vstack(half)) for half in zip(*talkers, strict=True))
print(f"{len(talkers)} talkers: {len(training)} clips to train and {len(testing)} to test")

rng = np.random.default_rng(options.seed)
snrs, test_snrs = np.arange(-1, 33, options.step), np.arange(0, 31, options.step)
codebooks = work["train"](training, snrs, options.size, rng)
aae, oaae = work["evaluate"](testing, test_snrs, codebooks, snrs, rng)
print("SNR  AAE", *(f"{s:3d}  {e:.2f}" for s, e in zip(test_snrs, aae, strict=True)), sep="\n")
print(f"OAAE: {oaae:.2f} dB")

readings = [
    work["soft_decision"](np.array([work["distortion"](vectors, c) for c in codebooks]), snrs)
    for vectors in map(work["features"], testing)
]
print(f"Clean speech reads {np.mean(readings):.2f} dB")
