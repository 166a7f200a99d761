"""Random scenes: someone speaking, somewhere, heard through something."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from training import equipment, noises
from training.corpus import Corpus
from training.rooms import DRY_CLARITY_DB, draw_room
from training.studio import Library, Studio, rms, unit
from training.voices import laughed, performed, spoken, sung, voice, whispered
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.stages import Frames

CHUNK_FRAMES = 128
SCENE_KINDS = {
    "talk": 0.345,
    "room": 0.22,
    "clean": 0.03,
    "no speech": 0.01,
    "pause": 0.065,
    "quiet talker": 0.03,
    "overlap": 0.08,
    "whisper": 0.025,
    "song": 0.07,
    "laughter": 0.015,
    "radio": 0.05,
    "codec": 0.02,
    "hum": 0.01,
}
_RATES = {8_000: 0.1, 16_000: 0.63, 24_000: 0.02, 32_000: 0.02, 48_000: 0.23}
_CHUNKS = {1: 0.3, 2: 0.45, 3: 0.14, 4: 0.06, 6: 0.04, 12: 0.01}
_LONG_CHUNKS = {
    "pause": {4: 0.45, 6: 0.38, 12: 0.15, 32: 0.02},
    "quiet talker": {3: 0.3, 4: 0.4, 6: 0.3},
}
_ROOM_CHANCES = {"room": 1.0, "overlap": 0.35, "radio": 0.4, "song": 0.2, "clean": 0.0}
_MANNERS = {
    "whisper": {whispered: 0.6, spoken: 0.4},
    "song": {sung: 0.35, performed: 0.4, spoken: 0.25},
    "laughter": {laughed: 0.4, performed: 0.2, spoken: 0.4},
}


@dataclass(frozen=True)
class Scene:
    """`clean` is what should come out of `noisy`: the voices, dry unless it `keeps_room`."""

    clean: Floats
    noisy: Floats
    rate: int
    keeps_room: bool
    clarity_db: float
    activity: Floats  # 1 in each frame where someone is heard


class SceneMaker:
    """Mixes scenes from a corpus. The same seed gives the same scenes."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._library, self._rng = Library(corpus), rng

    def scene(
        self,
        kind: str | None = None,
        rate: int | None = None,
        chunks: int | None = None,
        snr_db: float | None = None,
        keeps_room: bool | None = None,
    ) -> Scene:
        """What is not given is drawn at random."""
        dice = Studio(self._library, self._rng, 0, 0)
        kind, rate = kind or dice.one_of(SCENE_KINDS), rate or dice.one_of(_RATES)
        chunks = chunks or dice.one_of(_LONG_CHUNKS.get(kind, _CHUNKS))
        hop = Frames().stft(rate).hop
        studio = Studio(self._library, self._rng, rate, chunks * CHUNK_FRAMES * hop)
        keeps_room = dice.chance(0.25) if keeps_room is None else keeps_room

        channel = equipment.band_limits(studio)
        voices, quietest = _voices(studio, kind)
        voices *= channel
        clarity_db, heard = DRY_CLARITY_DB, voices
        if dice.chance(_ROOM_CHANCES.get(kind, 0.12)):
            room = draw_room(studio)
            heard, voices = voices * room.filter(studio), voices * room.dried().filter(studio)
            clarity_db = room.clarity_db
        dry = studio.waveform(voices)
        wet = dry if heard is voices else studio.waveform(heard)
        activity = _activity(dry, hop, quietest) * (kind != "no speech")
        # The level of the speech while it lasts, less the 1 dB that ordinary pauses take off it.
        scale = np.float32(
            (kind != "no speech") * np.sqrt(activity.mean() / 0.8) / (rms(wet) + 1e-20)
        )
        dry, wet = dry * scale, wet * scale

        snr_db = _snr_db(studio, kind) if snr_db is None else snr_db
        background = noises.hum(studio) if kind == "hum" else noises.noise(studio)
        noise = unit(studio.waveform(background * channel)) * noises.changes(studio)
        noise *= np.float32(10 ** (-snr_db / 20) * quietest)
        clean = wet if keeps_room else dry
        if snr_db > 33 and dice.chance(0.5):  # even a studio has some, which does no harm
            infrasound = noises.infrasound(studio) * studio.gain(-32, -14) * np.float32(quietest)
            clean, wet = clean + infrasound, wet + infrasound
        elif kind != "clean" and dice.chance(0.3):
            level = studio.gain(-10 if snr_db > 33 else -25, 3) * np.float32(quietest)
            noise += noises.infrasound(studio) * level
        noisy = wet + noise
        if kind not in ("clean", "quiet talker"):
            clean, noisy = equipment.recorded(studio, clean, noisy)
        if dice.chance(0.25):  # the recording stops in mid-word
            is_on = np.arange(studio.samples) < studio.samples - hop * dice.between(1, 2.5)
            clean, noisy = clean * is_on, noisy * is_on
        return Scene(clean, noisy, rate, keeps_room, clarity_db, activity)


def _voices(studio: Studio, kind: str) -> tuple[Spectra, float]:
    """Everyone who is to be kept, and the quietest one's level against the whole."""
    manners = _MANNERS.get(kind, {spoken: 1.0})
    first = voice(studio, manners, dense=kind == "overlap")
    if kind == "overlap":
        others = [voice(studio, manners, True) for _ in range(1 + studio.chance(0.6))]
        return first + sum(other * studio.gain(-8, 0) for other in others), 1.0
    if kind in ("radio", "codec"):
        return getattr(equipment, kind)(studio, first), 1.0
    if kind == "pause":
        talk, edge = studio.waveform(first), studio.between(2, 4) / studio.seconds
        before = _until(studio, edge) * studio.chance(0.3 * (studio.seconds > 10))
        return studio.spectrum(talk * (before + 1 - _until(studio, 1 - edge))), 1.0
    if kind == "quiet talker" or (studio.seconds > 5 and studio.chance(0.2)):
        level = studio.gain(-34, -10) if kind == "quiet talker" else studio.gain(-8, 0)
        turn, second = _until(studio, studio.between(0.25, 0.6)), voice(studio, manners)
        turn = turn if studio.chance(0.75) else 1 - turn
        both = studio.waveform(first) * turn + studio.waveform(second) * (1 - turn) * level
        return studio.spectrum(both), float(level)
    return first, 1.0


def _until(studio: Studio, share: float) -> Floats:
    """1 for this share of the scene, and then 0, with a short fade."""
    samples = np.float32(share * studio.samples) - np.arange(studio.samples, dtype=np.float32)
    return np.clip(samples / np.float32(0.03 * studio.rate), 0, 1)


def _snr_db(studio: Studio, kind: str) -> float:
    loud, usual, faint, none = (-10, -2), (-2, 20), (18, 40), (45, 90)
    if kind == "clean":
        return studio.between(*none)
    if kind in ("talk", "pause", "hum", "no speech"):
        return studio.between(*studio.one_of({loud: 0.06, usual: 0.82, faint: 0.12}))
    if kind == "overlap":
        return studio.between(*studio.one_of({(4, 20): 0.3, faint: 0.3, none: 0.4}))
    if kind == "room":
        return studio.between(*studio.one_of({usual: 0.6, faint: 0.34, none: 0.06}))
    return studio.between(*studio.one_of({(4, 20): 0.5, faint: 0.3, none: 0.2}))


def _activity(dry: Floats, hop: int, quietest: float) -> Floats:
    """Frames within 30 dB of their talker's loudest, and pauses of under 0.2 s between those."""
    power = dry.reshape(-1, hop).var(axis=1)
    loudest = np.maximum(ndimage.maximum_filter1d(power, 90), 0.7 * quietest**2 * power.max())
    return ndimage.grey_closing((power > 1e-3 * loudest).astype(np.float32), 12)
