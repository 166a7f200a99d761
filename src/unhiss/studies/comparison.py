"""The study that a file describes: methods on speech in noise, by some measures."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any

from pandas import DataFrame

from unhiss.errors import FileError, MissingExtraError, SettingError, unknown_name
from unhiss.measures import choose_measures
from unhiss.stages.settings import Positive, Range
from unhiss.studies.corpora import corpus_in
from unhiss.studies.data import DataFolder, Recordings, locate, recordings, title_of
from unhiss.studies.overview import overview
from unhiss.studies.report import Report
from unhiss.studies.scores import Scores
from unhiss.studies.study import Amount, Job, Study
from unhiss.studies.talkers import evenly, one_from_each
from unhiss.studies.trials import Mixture, ResampledMixture, Trial
from unhiss.studies.variants import NOISY, Variant, variants

Snr = Annotated[float, Range(-100, 100)]
Source = tuple[str, str, float | None, Path]  # a clip, a noise, an SNR, and the noise or mixture


@dataclass(frozen=True, kw_only=True)
class Comparison(Study):
    """Each of `methods` on each recording in `speech`, in each of `noises` at each of `snrs`.

    `speech` lists places, of which the first that is there is used. `noisy` names recordings that
    are mixed already: a folder, a corpus, or a pattern with `{clip}`, `{noise}` and `{snr}`.
    `clips` takes so many recordings, evenly spaced or `by_talker`, and `seconds` cuts them short.
    `common` changes every method, and the others are compared with `baseline`.
    """

    speech: tuple[str, ...]
    noises: tuple[str, ...] = ()
    snrs: tuple[Snr, ...] = ()
    noisy: str | None = None
    clips: Amount | None = None
    by_talker: bool = False
    seconds: Annotated[float, Range(0.25, 36_000)] | None = None
    rate: Annotated[int, Range(8000, 192_000)] | None = None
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
        corpus = corpus_in(self.noisy or "")
        pattern = corpus.noisy_name if corpus else self.noisy
        marks = {"speech": "", "measures": "", "noises": "{noise}", "snrs": "{snr}"}
        for key, mark in marks.items():
            values, is_needed = getattr(self, key), pattern is None or mark in pattern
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
        return [*self.trials(data)]

    def trials(self, data: Path) -> list[Trial]:
        return [
            Trial(mixture, variant, self.measures, self.snr_loss_limit_db)
            for mixture in self.mixtures(data)
            for variant in self.variants
        ]

    def mixtures(self, data: Path) -> list[Mixture]:
        return self._gather(DataFolder(data))[0]

    def notices(self, data: Path) -> list[str]:
        return self._gather(DataFolder(data))[1]

    def report(self, rows: DataFrame, data: Path) -> Report:
        scores = Scores(rows)
        return Report(overview(scores, self.variants, self.baseline), facts=scores.facts())

    def _gather(self, folder: DataFolder) -> tuple[list[Mixture], list[str]]:
        """The mixtures, and what a reader should know of them. A part of a corpus will do."""
        places = folder.present(self.speech, "speech")
        clips, is_mixed = self._clips(list(places.values())), self.noisy is not None
        sources = list((self._mixed if is_mixed else self._noises)(folder, list(clips)))
        if not sources:
            raise folder.lacks([str(self.noisy)], "noisy")
        make = partial(ResampledMixture, rate=self.rate) if self.rate else Mixture
        mixtures = [
            make(clip, noise, snr, clips[clip], source, is_mixed, self.seconds, self.seed)
            for clip, noise, snr, source in sources
        ]
        used, notices = list(dict.fromkeys(one.clip for one in mixtures)), []
        if len(self.speech) > 1:
            counts = Counter(next(p for p in places if clip in places[p]) for clip in used)
            parts = (f"{count} from {title_of(place)}" for place, count in counts.items())
            notices.append(f"Recordings: {' and '.join(parts)}.")
        if self.clips and len(used) < self.clips:
            notices.append(f"The data folder has only {len(used)} of {self.clips} recordings.")
        wanted = len(used) * max(len(self.noises), 1) * max(len(self.snrs), 1)
        if len(mixtures) < wanted:
            noises = ", ".join(dict.fromkeys(one.noise for one in mixtures))
            notices.append(f"The data folder gives {len(mixtures)} of {wanted} mixtures: {noises}.")
        return mixtures, notices

    def _clips(self, places: list[Recordings]) -> Recordings:
        if self.by_talker and self.clips:
            return one_from_each(places, self.clips)
        return dict(evenly(list(places[0].items()), self.clips or len(places[0])))

    def _noises(self, folder: DataFolder, clips: list[str]) -> Iterator[Source]:
        noises: Recordings = {}
        for entry in self.noises:
            if not corpus_in(entry):
                locate(folder.path, entry, "noises")
        for found in folder.present(self.noises, "noises").values():
            for name, path in found.items():
                if noises.setdefault(name, path) != path:
                    raise FileError(f"noises: {noises[name]} and {path} have one name; rename one")
        for clip, name, snr in itertools.product(clips, noises, sorted(self.snrs)):
            yield clip, name, snr, noises[name]

    def _mixed(self, folder: DataFolder, clips: list[str]) -> Iterator[Source]:
        data, corpus = folder.path, corpus_in(str(self.noisy))
        pattern = corpus.noisy_name if corpus else str(self.noisy)
        published = folder.corpora.find(corpus, noisy=True) if corpus else {}
        snrs: Sequence[float | None] = sorted(self.snrs) if self.snrs else (None,)
        for noise, snr in itertools.product(self.noises or ["noise"], snrs):
            name = pattern.replace("{noise}", noise).replace("{snr}", f"{snr or 0:g}")
            files = {} if "{clip}" in name else recordings(data, name, "noisy")
            for clip in clips:
                if files and clip not in files:
                    raise FileError(f"noisy: {data / name} has no recording named {clip}")
                own = name.replace("{clip}", clip)
                if not corpus:
                    yield clip, noise, snr, files[clip] if files else locate(data, own, "noisy")
                elif own in published:
                    yield clip, noise, snr, published[own]
