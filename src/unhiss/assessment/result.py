"""An assessment, and its main fault in plain words."""

import math
from dataclasses import dataclass, field

from unhiss.snr.activity import share_of
from unhiss.snr.meter import LEAST_SECONDS

_HUM_SHARE_DB = -5  # of the noise: louder hum is the fault that it has


@dataclass(frozen=True)
class Assessment:
    """Of one channel. A figure is None where the sound gives nothing to measure.

    Attributes:
        seconds: The length.
        snr_db: Speech over noise in the audible band, in decibels.
        snr_low_db: The lower end of its 90 % interval.
        snr_high_db: The upper end.
        clarity_db: C50, the room's first 50 ms over its echo, in decibels. Dry speech reads 30.
        bandwidth_hz: Where the sound ends, whatever the sample rate claims.
        loudness_lufs: Integrated loudness (ITU-R BS.1770).
        clipped_share: Of the samples, from 0 to 1.
        hum_hz: The mains' frequency, 50 or 60, if there is hum.
        hum_db: The hum's level against the speech, in decibels.
        dnsmos: DNSMOS P.835's overall score from 1 to 5, if it was asked for.
        speech: The start and stop of each stretch of speech, in seconds.
    """

    seconds: float
    snr_db: float | None = None
    snr_low_db: float | None = None
    snr_high_db: float | None = None
    clarity_db: float | None = None
    bandwidth_hz: float | None = None
    loudness_lufs: float | None = None
    clipped_share: float = 0.0
    hum_hz: int | None = None
    hum_db: float | None = None
    dnsmos: float | None = None
    speech: list[tuple[float, float]] = field(default_factory=list, repr=False)

    @property
    def speech_share(self) -> float:
        """Of the time, from 0 to 1."""
        return share_of(self.speech, self.seconds)

    @property
    def fault(self) -> str:
        """The worst of what is wrong, in a word or two, or "none"."""
        if self.snr_db is None:
            return "too short" if self.seconds < LEAST_SECONDS else "silent"
        if not self.speech:
            return "no speech"
        is_hum = self.hum_db is not None and self.hum_db + self.snr_db > _HUM_SHARE_DB
        # Each figure, where it starts to be a fault, and where it ruins a recording.
        scales = {
            "mains hum" if is_hum else "noise": (self.snr_db, 25, 0),
            "echo": (self.clarity_db, 15, 0),
            "clipping": (math.log10(self.clipped_share + 1e-9), -3.5, -1.5),
            "narrow band": (self.bandwidth_hz, 6500, 0),
            "too quiet": (self.loudness_lufs, -40, -70),
        }
        severities = {
            name: (value - fine) / (ruined - fine)
            for name, (value, fine, ruined) in scales.items()
            if value is not None
        }
        worst = max(severities, key=severities.__getitem__)
        return worst if severities[worst] > 0 else "none"
