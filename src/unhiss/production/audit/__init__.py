"""What a denoiser's input and output tell of a recording, with no reference and no second run."""

from unhiss.production.audit.auditor import Audit, Audited, loss_risk
from unhiss.production.audit.noise import speech_and_noise

__all__ = ["Audit", "Audited", "loss_risk", "speech_and_noise"]
