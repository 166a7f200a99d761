"""From the two SNRs to a gain."""

from dataclasses import dataclass
from typing import NamedTuple

from unhiss.dsp.bayesian_gain import check_domain
from unhiss.dsp.fast_gain import (
    GainCurve,
    GainTable,
    curve_gain,
    fit_curve,
    make_table,
    table_gains,
)
from unhiss.dsp.kernel import kernel
from unhiss.stages.base import Frame, Gain, Step
from unhiss.stages.rules import AlphaRule, BetaRule, Rule, ShapeRule


@dataclass(frozen=True)
class Wiener(Gain):
    """ξ / (1 + ξ): the posterior mean of the complex coefficient."""

    def start(self, frame: Frame) -> list[Step]:
        return [WienerState()]


class WienerState(NamedTuple):
    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            frame.gain[k] = frame.prior_snr[k] / (1.0 + frame.prior_snr[k])


@dataclass(frozen=True)
class Bayesian(Gain):
    """The amplitude estimator of `unhiss.gain`. Each parameter is a number or a rule."""

    alpha: float | AlphaRule = 0.0
    beta: float | BetaRule = 1.0
    shape: float | ShapeRule = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_domain(*(p.lowest() if isinstance(p, Rule) else p for p in self._parameters()))

    @property
    def uses_masking(self) -> bool:  # type: ignore[override]
        return any(isinstance(p, Rule) and p.uses_masking for p in self._parameters())

    def start(self, frame: Frame) -> list[Step]:
        steps: list[Step] = []
        arrays = (frame.alpha, frame.beta, frame.shape)
        for parameter, values in zip(self._parameters(), arrays, strict=True):
            if isinstance(parameter, Rule):
                steps += parameter.start(frame)
            else:
                values[:] = parameter
        is_fixed = not any(isinstance(p, Rule) for p in self._parameters())
        if is_fixed and (curve := fit_curve(*self._parameters())):
            return [CurveGainState(curve)]
        return [*steps, TableGainState(make_table(len(frame.gain)))]

    def _parameters(self) -> tuple[float | Rule, ...]:
        return self.alpha, self.beta, self.shape


class CurveGainState(NamedTuple):
    curve: GainCurve

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            frame.gain[k] = curve_gain(self.curve, frame.prior_snr[k], frame.posterior_snr[k])


class TableGainState(NamedTuple):
    table: GainTable

    @kernel
    def step(self, frame: Frame) -> None:
        prior, posterior = frame.prior_snr, frame.posterior_snr
        table_gains(self.table, prior, posterior, frame.alpha, frame.beta, frame.shape, frame.gain)
