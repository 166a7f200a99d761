"""The study that a file describes: methods on speech in noise, by some measures."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pandas import DataFrame

from unhiss.errors import FileError, MissingExtraError, SettingError, unknown_name
from unhiss.measures import choose_measures
from unhiss.stages.settings import Positive, Range
from unhiss.studies.data import locate, recordings
from unhiss.studies.overview import overview
from unhiss.studies.report import Report
from unhiss.studies.scores import Scores
from unhiss.studies.study import Amount, Job, Study
from unhiss.studies.trials import Mixture, Trial
from unhiss.studies.variants import NOISY, Variant, variants

Snr = Annotated[float, Range(-100, 100)]


@dataclass(frozen=True, kw_only=True)
class Comparison(Study):
    """Each of `methods` on each recording in `speech`, in each of `noises` at each of `snrs`.

    `noisy` names recordings that are mixed already: a folder, or a pattern with `{clip}`, `{noise}`
    and `{snr}`. `clips` takes so many recordings, evenly spaced, and `seconds` cuts them short.
    `common` changes every method, and the others are compared with `baseline`.
    """

    speech: str
    noises: tuple[str, ...] = ()
    snrs: tuple[Snr, ...] = ()
    noisy: str | None = None
    clips: Amount | None = None
    seconds: Annotated[float, Range(0.25, 36_000)] | None = None
    measures: tuple[str, ...]
    snr_loss_limit_db: Positive = 3.0
    baseline: str = NOISY
    common: dict[str, Any] = field(default_factory=dict)
    methods: dict[str, Any] | list[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            choose_measures(self.measures)
        except (SettingError, MissingExtraError) as error:
            raise type(error)(f"measures: {error}") from None
        if self.baseline not in (labels := [variant.label for variant in self.variants]):
            raise unknown_name("baseline", self.baseline, labels)
        for key, mark in (("measures", ""), ("noises", "{noise}"), ("snrs", "{snr}")):
            values, is_needed = getattr(self, key), self.noisy is None or mark in self.noisy
            if is_needed and not values:
                raise SettingError(f"{key} is missing or empty; list at least one")
            if values and not is_needed:
                raise SettingError(f"{key} has no effect, as noisy has no {mark}; remove it")
            if len(set(values)) < len(values):
                raise SettingError(f"{key} lists a value twice")

    @cached_property
    def variants(self) -> list[Variant]:
        return variants(self.methods, self.common)

    def require(self, names: Iterable[str]) -> None:
        """Refuse a change to a built-in study that drops a method which its report needs."""
        if missing := set(names) - {variant.name for variant in self.variants}:
            raise SettingError(f"methods lacks {min(missing)!r}; add to them with [methods.NAME]")

    def jobs(self, data: Path) -> list[Job]:
        return [
            Trial(mixture, variant, self.measures, self.snr_loss_limit_db)
            for mixture in self.mixtures(data)
            for variant in self.variants
            if self.includes(variant, mixture)
        ]

    def includes(self, variant: Variant, mixture: Mixture) -> bool:
        """Whether to run this combination."""
        return True

    def mixtures(self, data: Path) -> list[Mixture]:
        speech = list(recordings(data, self.speech, "speech").items())
        count = min(self.clips or len(speech), len(speech))
        chosen = dict(speech[index * len(speech) // count] for index in range(count))
        is_mixed = self.noisy is not None
        sources = self._mixed(data, list(chosen)) if is_mixed else self._noises(data, list(chosen))
        return [
            Mixture(clip, noise, snr, chosen[clip], source, is_mixed, self.seconds, self.seed)
            for clip, noise, snr, source in sources
        ]

    def report(self, rows: DataFrame, data: Path) -> Report:
        scores = Scores(rows)
        return Report(overview(scores, self.variants, self.baseline), facts=scores.facts())

    def _noises(self, data: Path, clips: list[str]) -> Iterator[tuple[str, str, Any, Path]]:
        noises: dict[str, Path] = {}
        for entry in self.noises:
            for name, path in recordings(data, entry, "noises").items():
                if noises.setdefault(name, path) != path:
                    raise FileError(f"noises: {noises[name]} and {path} have one name; rename one")
        for clip, name, snr in itertools.product(clips, noises, sorted(self.snrs)):
            yield clip, name, snr, noises[name]

    def _mixed(self, data: Path, clips: list[str]) -> Iterator[tuple[str, str, Any, Path]]:
        snrs: Sequence[float | None] = sorted(self.snrs) if self.snrs else (None,)
        for noise, snr in itertools.product(self.noises or ["noise"], snrs):
            name = str(self.noisy).replace("{noise}", noise).replace("{snr}", f"{snr or 0:g}")
            folder = {} if "{clip}" in name else recordings(data, name, "noisy")
            for clip in clips:
                if folder and clip not in folder:
                    raise FileError(f"noisy: {data / name} has no recording named {clip}")
                path = (
                    folder[clip] if folder else locate(data, name.replace("{clip}", clip), "noisy")
                )
                yield clip, noise, snr, path
