"""A step that keeps a copy of an array as it was in each frame."""

from typing import NamedTuple

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import Frame


class Recorder(NamedTuple):
    source: Floats
    rows: Floats  # (frames, len(source)); frames past its end are not kept

    @kernel
    def step(self, frame: Frame) -> None:
        if frame.number[0] < len(self.rows):
            row = self.rows[frame.number[0]]
            for k in range(len(row)):
                row[k] = self.source[k]
