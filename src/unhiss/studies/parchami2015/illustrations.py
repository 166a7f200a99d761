"""The figures that need no scores: gain curves, and one example recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure as Canvas
from scipy.signal import spectrogram

from unhiss.dsp.bayesian_gain import gain
from unhiss.dsp.samples import Audio, Doubles
from unhiss.enhancement.arrays import enhance
from unhiss.enhancement.method import Method
from unhiss.enhancement.tracing import trace
from unhiss.pages.figures import SERIES
from unhiss.studies.plots import legend
from unhiss.studies.report import Figure
from unhiss.studies.scores import decibels, signed
from unhiss.studies.trials import Mixture
from unhiss.studies.variants import Variant

POSTERIORS_DB = (-5, 0, 5, 10)
_ALPHAS = (-1, -0.5, 0, 0.5, 1)
_BETAS = np.linspace(0.1, 4, 40)
_SHAPES = np.linspace(1, 3, 21)
_RANGE_DB = 70


def by_beta_db() -> Doubles:
    """The gain for each α and β, at ξ = γ = 0 dB."""
    return 20 * np.log10(gain(1, 1, alpha=np.c_[list(_ALPHAS)], beta=_BETAS))


def by_shape_db() -> Doubles:
    """The gain for each γ and c, at ξ = −5 dB."""
    return 20 * np.log10(gain(10**-0.5, 10 ** (np.c_[list(POSTERIORS_DB)] / 10), shape=_SHAPES))


def gain_by_beta() -> Figure:
    lines = {f"α = {signed(a)}": gains for a, gains in zip(_ALPHAS, by_beta_db(), strict=True)}
    return _curves(1, "The gain against β, at ξ = γ = 0 dB.", "β", _BETAS, lines)


def gain_by_shape() -> Figure:
    rows = zip(POSTERIORS_DB, by_shape_db(), strict=True)
    lines = {f"γ = {decibels(posterior)}": gains for posterior, gains in rows}
    caption = "The gain against c, at ξ = −5 dB. We chose α = 0, β = 1 and the values of γ."
    return _curves(4, caption, "Shape c", _SHAPES, lines)


def _curves(
    number: int, caption: str, quantity: str, x: Doubles, lines: Mapping[str, Doubles]
) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot(xlabel=quantity, ylabel="Gain (dB)")
        for label, gains in lines.items():
            axes.plot(x, gains, label=label)
        legend(canvas, len(lines))

    return Figure(f"figure-{number}", f"Figure {number}. {caption}", draw, height=3.1)


@dataclass(frozen=True)
class Example:
    """One channel of one mixture, and the study's methods."""

    condition: str
    clean: Audio
    noisy: Audio
    rate: int
    methods: Mapping[str, Method]

    @staticmethod
    def choose(mixtures: Sequence[Mixture], variants: Sequence[Variant]) -> "Example":
        """The first that is nearest to the paper's: babble at 5 dB."""
        chosen = min(mixtures, key=lambda one: (one.noise != "babble", abs((one.snr or 0) - 5)))
        clean, noisy, rate = chosen.load()
        return Example(
            f"{chosen.clip} in {chosen.noise} noise at {decibels(chosen.snr or 0)}",
            clean.reshape(len(clean), -1)[:, 0],
            noisy.reshape(len(noisy), -1)[:, 0],
            rate,
            {variant.label: variant.method for variant in variants if variant.method},
        )

    def alpha_by_frequency(self, name: str) -> Figure:
        def draw(canvas: Canvas) -> None:
            keep = ["alpha", "rough_amplitude"]
            inside = trace(self.noisy, self.rate, method=self.methods[name], keep=keep)
            frame, low = inside.rough_amplitude.sum(axis=1).argmax(), inside.frequency <= 2000
            rough = inside.rough_amplitude[frame]
            axes = canvas.add_subplot(xlabel="Frequency (Hz)", ylabel="Share of the peak, and α")
            axes.plot(inside.frequency[low], rough[low] / rough.max(), label="Rough amplitude χ₀")
            axes.plot(inside.frequency[low], inside.alpha[frame, low], "o-", label="α by eq. 10")
            axes.axhline(0.25, color=SERIES[-1], linestyle=":", label="A quarter of the peak")
            legend(canvas)

        caption = f"Figure 3. α in the strongest frame of {self.condition}."
        return Figure("figure-3", caption, draw, height=3.1)

    def spectrograms(self, number: int, names: Sequence[str]) -> Figure:
        rows = (len(names) + 3) // 2

        def draw(canvas: Canvas) -> None:
            signals = {"noisy": self.noisy, "clean": self.clean}
            signals |= {
                n: enhance(self.noisy, self.rate, method=self.methods[n], dehum=False)
                for n in names
            }
            levels = {name: self._levels_db(signal) for name, signal in signals.items()}
            panels = canvas.subplots(rows, 2, sharex=True, sharey=True)
            for axes, (name, level) in zip(panels.flat, levels.items(), strict=True):
                image = axes.imshow(
                    level - levels["clean"].max(),
                    origin="lower",
                    aspect="auto",
                    extent=(0, len(self.clean) / self.rate, 0, self.rate / 2000),
                    cmap="magma",
                    clim=(-_RANGE_DB, 0),
                )
                axes.set(title=name, xlabel="Time (s)", ylabel="Frequency (kHz)")
                axes.grid(visible=False)
                axes.label_outer()
            canvas.colorbar(image, ax=panels, label="dB from the clean peak", aspect=20 * rows)

        caption = f"Figure {number}. Spectrograms of {self.condition}."
        return Figure(f"figure-{number}", caption, draw, height=0.4 + 2 * rows)

    def _levels_db(self, signal: Audio) -> Doubles:
        size = round(0.032 * self.rate)
        power = spectrogram(signal, window="hann", nperseg=size, noverlap=3 * size // 4)[2]
        return 10 * np.log10(power + 1e-20)
