"""A pattern recognition approach to SNR estimation, and every method in real noise."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pandas import DataFrame

from unhiss.errors import FileError, SettingError
from unhiss.snr import LpFeatures, Recipe
from unhiss.snr.classifier import MOST_SIZE
from unhiss.stages.settings import Range
from unhiss.studies.blind_snr.findings import report
from unhiss.studies.blind_snr.jobs import Protocol, RecordedNoise, WhiteNoise, pairs
from unhiss.studies.data import recordings
from unhiss.studies.report import Report
from unhiss.studies.study import Amount, Job, Study

_PAIRS_A_JOB = 30


@dataclass(frozen=True, kw_only=True)
class BlindSnr(Study):
    """`speech` holds a file for each talker, and each of `recorded` holds clean/ and noisy/.

    The comparisons that are not the paper's run on one mixture in every `sparseness`.
    """

    title: str = "Blind SNR estimation"
    description: str = (
        "Codebooks and Gaussian mixtures of LP cepstra estimate the SNR of speech in white noise,"
        " as in “A Pattern Recognition Approach to Signal to Noise Ratio Estimation of Speech”."
        " Then they meet recorded noise, beside unhiss's other methods."
    )
    speech: str = "train/speech/librispeech"
    talkers: Amount = 90
    features: LpFeatures = LpFeatures(top_hz=4000)
    codewords: Annotated[int, Range(1, MOST_SIZE)] = 128
    gaussians: Annotated[int, Range(1, MOST_SIZE)] = 32
    snrs: tuple[Annotated[int, Range(-1, 32)], ...] = tuple(range(31))
    sparseness: Amount = 8
    recorded: tuple[str, ...] = ("eval/voicebank", "eval/noizeus", "eval/dns")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.snrs:
            raise SettingError("snrs must list at least one SNR")

    def jobs(self, data: Path) -> list[Job]:
        files = recordings(data, self.speech, "speech").values()
        if len(files) < self.talkers:
            raise FileError(f"speech: has {len(files)} files, too few for {self.talkers} talkers")
        longest = sorted(files, key=lambda file: file.stat().st_size)[-self.talkers :]
        # The intervals are not under test, so a single clip is enough to hold out for them.
        recipe = Recipe(features=self.features, held_out=1e-6, seed=self.seed % 2**32)
        recipes = (
            replace(recipe, kind="vq", size=self.codewords),
            replace(recipe, size=self.gaussians),
        )
        protocol = Protocol(tuple(longest), recipes, self.sparseness, self.seed)
        jobs: list[Job] = [WhiteNoise(protocol, snr) for snr in [*dict.fromkeys(self.snrs), None]]
        for name in self.recorded:
            found = pairs(data, name)
            for start in range(0, len(found), _PAIRS_A_JOB):
                jobs.append(RecordedNoise(name, tuple(found[start : start + _PAIRS_A_JOB])))
        return jobs

    def report(self, rows: DataFrame, data: Path) -> Report:
        features = self.features
        facts = {
            "Features, order": f"{features.name} {features.order}",
            "Pre-emphasis": features.emphasis,
            "Codewords / Gaussians": f"{self.codewords} / {self.gaussians}",
        }
        return report(rows, facts, self.sparseness)
