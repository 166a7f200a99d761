"""Take the noise out of speech."""

from unhiss.dsp.bayesian_gain import gain
from unhiss.enhancement.arrays import enhance
from unhiss.enhancement.live import Enhancer
from unhiss.enhancement.method import Method
from unhiss.errors import UnhissError

__all__ = ["Enhancer", "Method", "UnhissError", "enhance", "gain"]
