"""The parts that a `Method` is built from."""

from unhiss.stages.base import Floor, Frame, Gain, NoiseTracker, PriorSnr, Stage, Step
from unhiss.stages.cepstrum import CepstrumSmoothed
from unhiss.stages.decision_directed import (
    DecisionDirected,
    FirstPassDirected,
    PresenceDirected,
    TwoStep,
)
from unhiss.stages.fixed_noise import FirstFrames
from unhiss.stages.floors import Fixed, LowCut, MaskedSubtraction, PresenceSmoothed, Recursive
from unhiss.stages.frames import Frames
from unhiss.stages.gains import Bayesian, Wiener
from unhiss.stages.imcra import Imcra
from unhiss.stages.masking import Masking
from unhiss.stages.network import Network
from unhiss.stages.om_lsa import PresenceWeighted
from unhiss.stages.rules import (
    AlphaRule,
    BetaRule,
    Cochlear,
    FrameSnr,
    FrequencyWeighted,
    Masked,
    MaskedCochlear,
    PeakWeighted,
    ShapeRule,
    SnrAdaptive,
)
from unhiss.stages.spp import Spp

__all__ = [
    "AlphaRule",
    "Bayesian",
    "BetaRule",
    "CepstrumSmoothed",
    "Cochlear",
    "DecisionDirected",
    "FirstFrames",
    "FirstPassDirected",
    "Fixed",
    "Floor",
    "Frame",
    "FrameSnr",
    "Frames",
    "FrequencyWeighted",
    "Gain",
    "Imcra",
    "LowCut",
    "Masked",
    "MaskedCochlear",
    "MaskedSubtraction",
    "Masking",
    "Network",
    "NoiseTracker",
    "PeakWeighted",
    "PresenceDirected",
    "PresenceSmoothed",
    "PresenceWeighted",
    "PriorSnr",
    "Recursive",
    "ShapeRule",
    "SnrAdaptive",
    "Spp",
    "Stage",
    "Step",
    "TwoStep",
    "Wiener",
]
