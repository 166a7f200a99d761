"""Two models of listeners' ratings, from 1 to 5, that need no reference and enter no loss.

Both hear 16 kHz. Short clips are joined end to end, and heard in stretches of the model's length.
"""

import contextlib
import functools
import io
import sys
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from unhiss.audio import resample
from unhiss.dsp.samples import Floats
from unhiss.measures import dnsmos

RATE = 16_000
_DISTILL_SAMPLES = 122_880


class Opinion(NamedTuple):
    speech: float  # this and the next two are DNSMOS P.835's
    background: float
    dnsmos: float
    distill_mos: float

    def __str__(self) -> str:
        return f"{self.dnsmos:.2f} / {self.distill_mos:.2f}"


def opinion(clips: Iterable[tuple[Floats, int]]) -> Opinion:
    """Of clips and their rates."""
    import torch

    audio = np.concatenate([resample(clip, rate, RATE) for clip, rate in clips])
    parts = np.mean([dnsmos.ratings(part) for part in _stretches(audio, dnsmos.WINDOW)], axis=0)
    with torch.no_grad():
        stretches = _stretches(audio, _DISTILL_SAMPLES)
        distilled = [_distill_mos()(torch.tensor(stretch[None])).item() for stretch in stretches]
    return Opinion(*parts, float(np.mean(distilled)))


def _stretches(audio: Floats, length: int) -> list[Floats]:
    """As few as cover it, evenly spread."""
    audio = np.resize(audio, max(len(audio), length))
    starts = np.linspace(0, len(audio) - length, -(-len(audio) // length)).astype(int)
    return [audio[start : start + length] for start in starts]


@functools.cache
def _distill_mos() -> Any:
    # It imports torchaudio only to read files, and installing that would replace PyTorch.
    sys.modules.setdefault("torchaudio", types.ModuleType("torchaudio"))
    import distillmos

    with contextlib.redirect_stdout(io.StringIO()):
        return distillmos.ConvTransformerSQAModel().eval()
