"""What a denoiser's input and output tell of a recording, with no reference and no second run."""

from unhiss.production.audit.auditor import Audit, Audited, drowning
from unhiss.production.audit.noise import speech_and_noise

__all__ = ["Audit", "Audited", "drowning", "speech_and_noise"]
