"""The scores of a comparison, and paired differences between its methods."""

from collections.abc import Collection

from pandas import DataFrame, Series

from unhiss.measures import MEASURES
from unhiss.studies.intervals import Estimate, estimate

Noises = str | Collection[str] | None


class Scores:
    """Series are indexed by mixture, so that subtracting two pairs them."""

    def __init__(self, rows: DataFrame) -> None:
        self.methods: list[str] = rows["method"].unique().tolist()
        self.noises: list[str] = rows["noise"].unique().tolist()
        self.snrs: list[float] = sorted(rows["input_snr"].dropna().unique().tolist())
        self.measures = [column for column in rows.columns if column in MEASURES]
        indexed = rows.fillna({"input_snr": 0}).set_index(["clip", "noise", "input_snr"])
        self._tables = dict(iter(indexed.groupby("method")))

    def of(self, method: str, measure: str) -> Series:
        return self._tables[method][measure]

    def change(self, method: str, other: str, measure: str) -> Series:
        """The score of `method` less that of `other`."""
        return (self.of(method, measure) - self.of(other, measure)).dropna()

    def lead(self, method: str, other: str, measure: str) -> Series:
        """The change, with the sign that is positive where `method` is better."""
        sign = 1 if MEASURES[measure].higher_is_better else -1
        return sign * self.change(method, other, measure)

    def facts(self) -> dict[str, object]:
        mixtures = self.of(self.methods[0], self.measures[0]).index
        return {
            "Methods": len(self.methods) - 1,
            "Recordings": len(mixtures.unique("clip")),
            "Conditions": len(self.noises) * max(len(self.snrs), 1),
            "Signals scored": f"{sum(map(len, self._tables.values())):,}",
        }


def within(values: Series, noise: Noises = None, snr: float | None = None) -> Series:
    """The values in one noise or several, and at one SNR. `None` is all."""
    if noise is not None:
        values = values[values.index.isin([noise] if isinstance(noise, str) else noise, "noise")]
    return values if snr is None else values[values.index.isin([snr], "input_snr")]


def mean(values: Series, noise: Noises = None, snr: float | None = None) -> Estimate:
    """The mean in those conditions, with each recording as one observation."""
    return estimate(within(values, noise, snr), over="clip")


def axis_label(measure: str) -> str:
    one = MEASURES[measure]
    return f"{one.label} ({one.unit})" if one.unit else one.label


def signed(value: float) -> str:
    return f"{value:g}".replace("-", "−")


def decibels(snr: float) -> str:
    return f"{signed(snr)} dB"
