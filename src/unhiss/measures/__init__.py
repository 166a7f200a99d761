"""Scores of processed speech against its clean reference, and mixing at a known SNR."""

from unhiss.measures.bss_eval import SeparationScores, score_separation
from unhiss.measures.catalogue import MEASURES, Measure, choose_measures
from unhiss.measures.delay import DelayWarning, LengthWarning
from unhiss.measures.mixing import mix
from unhiss.measures.pesq import pesq_band
from unhiss.measures.scoring import score

__all__ = [
    "MEASURES",
    "DelayWarning",
    "LengthWarning",
    "Measure",
    "SeparationScores",
    "choose_measures",
    "mix",
    "pesq_band",
    "score",
    "score_separation",
]
