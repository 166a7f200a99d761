"""The study's rows, as series that pair up mixture by mixture."""

from dataclasses import dataclass

from pandas import DataFrame, Series

from unhiss.studies.intervals import Estimate, estimate

TALKERS = ("first", "second")


@dataclass(frozen=True)
class Sweep:
    """`key` names both a part of the study and the column that it varies."""

    key: str
    name: str
    unit: str


SNR, RT60 = Sweep("snr", "SNR", "dB"), Sweep("rt60_ms", "RT60", "ms")


class Gains:
    def __init__(self, rows: DataFrame) -> None:
        rows = rows.assign(both=rows[list(TALKERS)].mean(axis=1))
        self.rows = rows.set_index(["mixture", "part", SNR.key, RT60.key])

    def of(self, system: str, model: int, noise: str = "white", talker: str = "both") -> Series:
        rows = self.rows
        return rows[talker][(rows.system == system) & (rows.model == model) & (rows.noise == noise)]

    def values(self, sweep: Sweep) -> list[float]:
        return sorted(self.rows.xs(sweep.key, level="part").index.unique(sweep.key))


def mean(gains: Series) -> Estimate:
    """With each mixture as one observation."""
    return estimate(gains, over="mixture")


def along(gains: Series, sweep: Sweep) -> list[Estimate]:
    """The mean at each value of the sweep, in order."""
    return [mean(part) for _, part in gains.xs(sweep.key, level="part").groupby(level=sweep.key)]
