"""The paper's test in white noise, and a test on recordings whose clean speech is known."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from unhiss import audio
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.measures import mix
from unhiss.snr import METHODS, Recipe, SnrClassifier, estimate_snr, train_classifier
from unhiss.snr.estimate import decibels
from unhiss.snr.features import COMBINED, RATE
from unhiss.snr.fitting import CLIP_SECONDS, cut_clips
from unhiss.snr.material import read_start
from unhiss.studies.corpora import corpus_in
from unhiss.studies.data import DataFolder, recordings
from unhiss.studies.study import Job, Row, generator

WHITE, CLEAN = "white noise", "clean"
CLIPS_A_TALKER = 10


@dataclass(frozen=True)
class Protocol:
    """The first half of each talker's clips fits the models, and the second half tests them."""

    talkers: tuple[tuple[str, tuple[Path, ...]], ...]  # each name, with its files
    recipes: tuple[Recipe, ...]
    sparseness: int
    seed: int


@dataclass(frozen=True)
class WhiteNoise(Job):
    protocol: Protocol
    snr: int | None  # None adds no noise

    def run(self) -> list[Row]:
        protocol = self.protocol
        rows: list[Row] = []
        stamps = tuple(file.stat().st_mtime_ns for _, files in protocol.talkers for file in files)
        classifiers, clips = _prepared(protocol, stamps)
        for number, (talker, clip) in enumerate(clips):
            noise = generator(protocol.seed, number, self.snr).standard_normal(len(clip), "float32")
            heard = clip if self.snr is None else mix(clip, noise, self.snr)
            has_extras = self.snr is not None and (number + self.snr) % protocol.sparseness == 0
            where: Row = {"set": CLEAN if self.snr is None else WHITE, "source": talker}
            where |= {"clip": number, "truth": self.snr}
            found = _readings(heard, classifiers, has_extras)
            rows += [where | {"method": method, "db": db} for method, db in found]
        return rows

    def __str__(self) -> str:
        return CLEAN if self.snr is None else f"{WHITE} at {self.snr} dB"


@dataclass(frozen=True)
class RecordedNoise(Job):
    name: str
    pairs: tuple[tuple[Path, Path], ...]

    def run(self) -> list[Row]:
        rows: list[Row] = []
        for clean, noisy in self.pairs:
            heard, rate, truth = read_pair(clean, noisy)
            where: Row = {
                "set": self.name,
                "source": clean.stem,
                "clip": noisy.stem,
                "truth": truth,
            }
            for method in METHODS:
                one = estimate_snr(heard, rate, method=method)
                rows.append(
                    where | {"method": method, "db": one.db, "low": one.low, "high": one.high}
                )
        return rows

    def __str__(self) -> str:
        return self.name


def pairs(data: Path, name: str) -> list[tuple[Path, Path]]:
    """Each noisy file after the clean one with its name, or its name up to the first _.

    `name` is a corpus, of which a part will do, or a folder that holds clean/ and noisy/.
    """
    if corpus := corpus_in(name):
        find = DataFolder(data).corpora.find
        cleans, noisy = find(corpus), find(corpus, noisy=True)
    else:
        cleans, noisy = (recordings(data, f"{name}/{s}", "recorded") for s in ("clean", "noisy"))
    found = []
    for stem, file in noisy.items():
        if clean := cleans.get(stem) or cleans.get(stem.partition("_")[0]):
            found.append((clean, file))
        elif not corpus:
            raise FileError(f"{file}: has no clean file of the same name")
    return found


def read_pair(clean: Path, noisy: Path) -> tuple[Floats, int, float]:
    """The noisy audio, its rate and its true SNR. A DC offset is neither speech nor noise."""
    (speech, speech_rate), (heard, rate) = audio.read(clean), audio.read(noisy)
    if (speech.shape, speech_rate) != (heard.shape, rate):
        raise FileError(f"{noisy}: must have the length, channels and rate of {clean}")
    return heard, rate, decibels(speech.var()) - decibels((heard - speech).var())


def _readings(
    heard: Floats, classifiers: dict[str, SnrClassifier], has_extras: bool
) -> Iterator[tuple[str, float]]:
    analyse = functools.cache(lambda features: features.of(heard[None], RATE))
    for name, classifier in classifiers.items():
        if has_extras or "," not in name:
            scores = classifier.models.score(analyse(classifier.features))
            yield name.format("soft"), classifier.decide(scores)
            yield name.format("hard"), replace(classifier, decision="hard").decide(scores)
            if name.endswith("combined"):
                for feature, own in zip(COMBINED[1:], scores[1:], strict=True):
                    yield name.format("soft").replace("combined", feature), classifier.decide(own)
    for method in ("auto", "wada") * has_extras:
        yield method, estimate_snr(heard, RATE, method=method).db


@functools.lru_cache(maxsize=1)
def _prepared(
    protocol: Protocol, stamps: tuple[int, ...]
) -> tuple[dict[str, SnrClassifier], list[tuple[str, Floats]]]:
    """The classifiers and the test clips, which each worker makes once."""
    fitting, testing = [], []
    for talker, files in protocol.talkers:
        starts = (read_start(file, CLIPS_A_TALKER * CLIP_SECONDS, RATE) for file in files)
        clips = [clip for start in starts for clip in cut_clips(start)][:CLIPS_A_TALKER]
        half = (len(clips) + 1) // 2
        fitting += clips[:half]
        testing += [(talker, clip - clip.mean()) for clip in clips[half:]]
    if not testing:
        raise FileError(f"speech: no talker has enough for two clips of {CLIP_SECONDS} s")
    recipes: dict[str, Recipe] = {}
    for recipe in protocol.recipes:
        others = {
            "": recipe.features,
            ", no pre-emphasis": replace(recipe.features, emphasis=0),
            ", combined": replace(recipe.features, name="combined"),
        }
        for note, features in others.items():
            recipes[f"{recipe.kind} {{}}{note}"] = replace(recipe, features=features)
    return {name: train_classifier(fitting, RATE, recipe=r) for name, r in recipes.items()}, testing
