"""What every kind of study provides."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pandas import DataFrame

from unhiss.stages.settings import Range, Settings
from unhiss.studies.report import Report

Row = dict[str, str | float | None]
Amount = Annotated[int, Range(1, 1_000_000)]


class Job(ABC):
    """A piece of work, as a frozen dataclass that holds all that its result depends on.

    The fields identify it when a study resumes. They are numbers, text, tuples, dataclasses and
    `Path`s, which count by their content. Its `str` names it in an error.
    """

    @abstractmethod
    def run(self) -> list[Row]:
        """Its rows of the results."""


@dataclass(frozen=True, kw_only=True)
class Study(Settings, ABC):
    """An experiment, as a frozen dataclass whose fields are the keys of a study file.

    `demonstration` holds the changes with which it runs on `demonstration_data`, if it can.
    """

    demonstration: ClassVar[Mapping[str, Any]] = {}

    title: str = "Study"
    description: str = ""
    seed: Annotated[int, Range(0, 2**63)] = 0

    @abstractmethod
    def jobs(self, data: Path) -> list[Job]:
        """The work to do on the data folder. This is quick, and raises for anything missing."""

    @abstractmethod
    def report(self, rows: DataFrame, data: Path) -> Report:
        """What the rows of all the jobs, in order, show."""

    def notices(self, data: Path) -> list[str]:
        """What the reader must know of the data, such as a part that is missing."""
        return []


def generator(seed: int, *names: object) -> np.random.Generator:
    """Random numbers that depend on the seed and the names alone, not on the order of the jobs."""
    digest = hashlib.sha256(ascii([str(name) for name in names]).encode()).digest()
    return np.random.default_rng([seed, *digest])
