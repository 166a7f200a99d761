"""Makes the README's picture, its cleaned clip and its report."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import unhiss
from unhiss.pages.figures import styled_figure

here = Path(__file__).parent
command = ["enhance", "noisy.flac", "-o", "cleaned.flac", "--report", "report.html", "--overwrite"]
subprocess.run([sys.executable, "-m", "unhiss", *command], cwd=here, check=True)

noisy, rate = unhiss.read(here / "noisy.flac")
versions = {"Before: hiss, hum and typing": noisy, "After": unhiss.enhance(noisy, rate)}

with styled_figure(10, 2.8) as figure:
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (title, audio) in zip(panels, versions.items(), strict=True):
        window = np.hanning(400)
        axes.specgram(
            audio, NFFT=400, Fs=rate, window=window, noverlap=320, cmap="magma", vmin=-100, vmax=-40
        )
        axes.set(title=title, xlabel="Seconds", yticks=[0, 2000, 4000, 6000, 8000])
        axes.grid(False)
    panels[0].set(ylabel="kHz", yticklabels=[0, 2, 4, 6, 8])
    figure.savefig(here.parent / "docs/images/before-after.jpg", dpi=110)
