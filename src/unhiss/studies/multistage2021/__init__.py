"""The multistage separation of 2021: IVA under four priors, with a Wiener gain after or before."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pandas import DataFrame

from unhiss.errors import FileError, SettingError
from unhiss.stages.settings import Decibels, Range
from unhiss.studies.data import DataFolder, title_of
from unhiss.studies.multistage2021 import exhibits
from unhiss.studies.multistage2021.claims import claims
from unhiss.studies.multistage2021.gains import RT60, SNR, Gains, Sweep
from unhiss.studies.multistage2021.listening import listening_clips
from unhiss.studies.multistage2021.rooms import Room
from unhiss.studies.multistage2021.setups import other_setups
from unhiss.studies.multistage2021.trials import MODELS, PAPER_RT60_MS, PAPER_SYSTEMS, Scene, Trial
from unhiss.studies.report import Report, Section
from unhiss.studies.study import Job, Study, generator
from unhiss.studies.talkers import by_talker

_NOISES = ("white", "pink")


@dataclass(frozen=True, kw_only=True)
class Multistage2021(Study):
    """The first of `speech` that is there is used. `listening_mixtures` are written as clips."""

    demonstration: ClassVar[Mapping[str, Any]] = {
        "speech": ("speech",),
        "mixtures": 3,
        "listening_mixtures": 1,
        "snrs": (-2, 4, 10),
        "rt60s_ms": (40, 120, 200),
    }

    title: str = "Multistage separation of noisy speech (2021)"
    description: str = (
        "The experiments of “An Efficient Multistage Approach for Blind Source Separation of Noisy"
        " Convolutive Speech Mixture”, on other speech and in rooms of our choosing."
    )
    speech: tuple[str, ...] = (
        "corpus:timit",
        "eval/talkers",
        "corpus:librispeech",
        "corpus:voicebank",
    )
    mixtures: Annotated[int, Range(2, 1000)] = 20
    listening_mixtures: Annotated[int, Range(0, 1000)] = 3
    seconds: Annotated[float, Range(1, 30)] = 3.0
    spacing: Annotated[float, Range(0.01, 1.5)] = 0.2
    snrs: tuple[Decibels, ...] = (-2, 0, 2, 4, 6, 8, 10)
    rt60s_ms: tuple[Annotated[float, Range(20, 800)], ...] = (40, 80, 120, 160, 200)

    def __post_init__(self) -> None:
        super().__post_init__()
        for key, values in (("snrs", self.snrs), ("rt60s_ms", self.rt60s_ms)):
            if len(set(values)) < max(len(values), 2):
                raise SettingError(f"{key} must list two values or more, all different")

    def jobs(self, data: Path) -> list[Job]:
        jobs: list[Job] = []
        for scene in self._scenes(data):
            jobs += other_setups(scene)
            jobs += [
                Trial(sweep.key, replace(one, noise=noise), PAPER_SYSTEMS)
                for (sweep, one), noise in itertools.product(self._conditions(scene), _NOISES)
            ]
        return jobs

    def report(self, rows: DataFrame, data: Path) -> Report:
        gains, scenes = Gains(rows), self._scenes(data)
        tables = list(enumerate(itertools.product(MODELS, (SNR, RT60)), 1))
        pink = enumerate(itertools.product((SNR, RT60), MODELS), 3)
        sections = [
            Section(
                "What the paper leaves open", [*self._choices(rows), exhibits.setups_table(gains)]
            ),
            Section(
                "White noise", [exhibits.table(f"{n}", gains, "white", *of) for n, of in tables]
            ),
            Section(
                "Pink noise",
                [
                    *(exhibits.priors_in_pink(n, gains, model, by) for n, (by, model) in pink),
                    *(exhibits.table(f"{n}b", gains, "pink", *of) for n, of in tables),
                ],
            ),
            Section("Energy", [exhibits.energy(n, one) for n, one in enumerate(scenes[:2], 7)]),
            Section(
                "Model 1 against model 2",
                [exhibits.model_against_model(n, gains, by) for n, by in ((9, SNR), (10, RT60))],
            ),
            Section(
                "Listening",
                [
                    "The folder listening/ has the clean talkers and each system's outputs in white"
                    " noise, for every SNR and RT60 of the paper's tables 5 to 8. In it, “unhiss"
                    " listen clean/snr4dB *-model-*/snr4dB” makes a blind test of one condition."
                ],
            ),
        ]
        facts = {"Mixtures": self.mixtures, "Separations scored": f"{len(rows):,}"}
        heard = (self._conditions(scene) for scene in scenes[: self.listening_mixtures])
        return Report(sections, claims(gains), facts, listening_clips(itertools.chain(*heard)))

    def notices(self, data: Path) -> list[str]:
        place, talkers = self._talkers(data)
        return [f"Speech: {len(talkers)} talkers from {title_of(place)}."]

    def _conditions(self, scene: Scene) -> list[tuple[Sweep, Scene]]:
        return [
            *((SNR, replace(scene, snr=snr)) for snr in self.snrs),
            *((RT60, scene.with_room(rt60=ms / 1000)) for ms in self.rt60s_ms),
        ]

    def _talkers(self, data: Path) -> tuple[str, list[list[Path]]]:
        place, found = next(iter(DataFolder(data).present(self.speech, "speech").items()))
        talkers = [list(files.values()) for files in by_talker(found).values()]
        if len(talkers) < 2:
            raise FileError(
                f"speech: {title_of(place)} has one talker; name files TALKER-ANYTHING, or give"
                " each talker a folder"
            )
        return place, talkers

    def _scenes(self, data: Path) -> list[Scene]:
        pool, scenes = self._talkers(data)[1], []
        for number in range(1, self.mixtures + 1):
            random = generator(self.seed, "scene", number)
            pair = [pool[index] for index in random.choice(len(pool), 2, replace=False)]
            speech = tuple(files[random.integers(len(files))] for files in pair)
            room = Room.drawn(random, PAPER_RT60_MS / 1000, self.spacing)
            scenes.append(Scene(number, speech, self.seconds, room, self.seed))
        return scenes

    def _choices(self, rows: DataFrame) -> list[str]:
        measured = rows.groupby("rt60_ms")["measured_rt60_ms"].median()
        times = ", ".join(f"{found:.0f} for {asked:g}" for asked, found in measured.items())
        return [
            f"Each mixture has the first {self.seconds:g} s of two talkers at 8 kHz. They are 1"
            f" to 1.6 m from microphones {100 * self.spacing:g} cm apart, and 20° to 70° either"
            " side of broadside."
            " Its room measures 5 × 4 × 2.6 to 8 × 6 × 3.2 m, with absorption by Eyring's formula."
            f" The median RT60 measured, in ms, is {times}. Noise is independent at each"
            " microphone, and the SNR is of both talkers together. ΔSDR is BSS-eval's SDR against"
            " the talker's noise-free image at the first microphone, less that of the noisy"
            " microphone itself.",
            "The natural gradient starts from W = I and takes up to 50 steps of 0.8, shortened in"
            " any bin where one could make W singular. Every score function is scaled so that"
            " outputs keep unit power, which also matches the two halves of hybrid. Student's ν is"
            " 0.02 of the mean r². Energy is normalised from its least to its most in decibels."
            " Outputs are projected back on the first microphone, and the Wiener stage tracks the"
            " noise by speech presence (Gerkmann and Hendriks 2012).",
        ]
