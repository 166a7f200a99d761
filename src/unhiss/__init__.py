"""Take the noise out of speech, separate talkers, estimate SNR and score quality."""

from unhiss import stages
from unhiss.assessment import assess
from unhiss.audio import read, write
from unhiss.dsp.bayesian_gain import gain
from unhiss.enhancement.arrays import enhance
from unhiss.enhancement.configuring import configure, describe
from unhiss.enhancement.files import enhance_file
from unhiss.enhancement.live import Enhancer
from unhiss.enhancement.method import Method
from unhiss.enhancement.tracing import trace
from unhiss.errors import UnhissError
from unhiss.measures import mix, score
from unhiss.separation import separate, separate_file
from unhiss.snr import estimate_snr

__version__ = "0.1.0"

__all__ = [
    "Enhancer",
    "Method",
    "UnhissError",
    "assess",
    "configure",
    "describe",
    "enhance",
    "enhance_file",
    "estimate_snr",
    "gain",
    "mix",
    "read",
    "score",
    "separate",
    "separate_file",
    "stages",
    "trace",
    "write",
]
