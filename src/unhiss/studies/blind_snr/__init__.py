"""A pattern recognition approach to SNR estimation, and every method in real noise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pandas import DataFrame

from unhiss.errors import SettingError
from unhiss.snr import LpFeatures, Recipe
from unhiss.snr.classifier import MOST_SIZE
from unhiss.stages.settings import Range
from unhiss.studies.blind_snr.findings import report
from unhiss.studies.blind_snr.jobs import CLIPS_A_TALKER, Protocol, RecordedNoise, WhiteNoise, pairs
from unhiss.studies.corpora import corpus_in
from unhiss.studies.data import DataFolder, title_of
from unhiss.studies.report import Report
from unhiss.studies.study import Amount, Job, Study
from unhiss.studies.talkers import choose_talkers

_PAIRS_A_JOB = 30
_RECORDED = ("corpus:voicebank", "corpus:noizeus", "eval/dns")  # each only if it is there


@dataclass(frozen=True, kw_only=True)
class BlindSnr(Study):
    """The first of `speech` that is there is used: a corpus, or a file for each talker.

    Each of `recorded` is a corpus, or holds clean/ and noisy/.
    The comparisons that are not the paper's run on one mixture in every `sparseness`.
    """

    demonstration: ClassVar[Mapping[str, Any]] = {
        "speech": ("talkers",),
        "talkers": 3,
        "codewords": 16,
        "gaussians": 4,
        "sparseness": 2,
    }

    title: str = "Blind SNR estimation"
    description: str = (
        "Codebooks and Gaussian mixtures of LP cepstra estimate the SNR of speech in white noise,"
        " as in “A Pattern Recognition Approach to Signal to Noise Ratio Estimation of Speech”."
        " Then they meet recorded noise, beside unhiss's other methods."
    )
    speech: tuple[str, ...] = (
        "corpus:timit",
        "train/speech/librispeech",
        "corpus:librispeech",
        "corpus:voicebank",
    )
    talkers: Amount = 90
    features: LpFeatures = LpFeatures(top_hz=4000)
    codewords: Annotated[int, Range(1, MOST_SIZE)] = 128
    gaussians: Annotated[int, Range(1, MOST_SIZE)] = 32
    snrs: tuple[Annotated[int, Range(-1, 32)], ...] = tuple(range(31))
    sparseness: Amount = 8
    recorded: tuple[str, ...] = _RECORDED

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.snrs:
            raise SettingError("snrs must list at least one SNR")

    def jobs(self, data: Path) -> list[Job]:
        talkers = tuple(self._talkers(data)[1].items())
        # The intervals are not under test, so a single clip is enough to hold out for them.
        recipe = Recipe(features=self.features, held_out=1e-6, seed=self.seed % 2**32)
        recipes = (
            replace(recipe, kind="vq", size=self.codewords),
            replace(recipe, size=self.gaussians),
        )
        protocol = Protocol(talkers, recipes, self.sparseness, self.seed)
        jobs: list[Job] = [WhiteNoise(protocol, snr) for snr in [*dict.fromkeys(self.snrs), None]]
        for place in self.recorded:
            found = self._pairs(data, place)
            for start in range(0, len(found), _PAIRS_A_JOB):
                part = tuple(found[start : start + _PAIRS_A_JOB])
                jobs.append(RecordedNoise(title_of(place), part))
        return jobs

    def notices(self, data: Path) -> list[str]:
        place, talkers = self._talkers(data)
        fewer = f", not {self.talkers}" * (len(talkers) < self.talkers)
        return [f"Speech: {len(talkers)} talkers from {title_of(place)}{fewer}."]

    def report(self, rows: DataFrame, data: Path) -> Report:
        features = self.features
        facts = {
            "Features, order": f"{features.name} {features.order}",
            "Pre-emphasis": features.emphasis,
            "Codewords / Gaussians": f"{self.codewords} / {self.gaussians}",
        }
        return report(rows, facts, self.sparseness)

    def _talkers(self, data: Path) -> tuple[str, dict[str, tuple[Path, ...]]]:
        place, found = next(iter(DataFolder(data).present(self.speech, "speech").items()))
        if corpus_in(place):
            chosen = choose_talkers([found], self.talkers).items()
            return place, {name: tuple(files.values())[:CLIPS_A_TALKER] for name, files in chosen}
        longest = sorted(found, key=lambda name: found[name].stat().st_size)[-self.talkers :]
        return place, {name: (found[name],) for name in longest}

    def _pairs(self, data: Path, place: str) -> list[tuple[Path, Path]]:
        folder, is_optional = DataFolder(data), self.recorded == _RECORDED
        found = pairs(data, place) if folder.at(place, "recorded") else []
        if not found and not is_optional:
            raise folder.lacks([place], "recorded")
        return found
