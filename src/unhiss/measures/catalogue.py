"""Which measures there are, how to label them and what each needs installed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from unhiss.errors import SettingError, import_extra, unknown_name

_MODULE_OF_EXTRA = {"score": "pystoi", "pesq": "pesq", "dnsmos": "speechmos"}


@dataclass(frozen=True)
class Measure:
    """What a table or a figure needs to know about one key of `score`."""

    label: str
    higher_is_better: bool = True
    unit: str = ""
    extra: str | None = None
    by_default: bool = True

    @property
    def installed(self) -> bool:
        """Whether the extra that it needs, if any, is there."""
        return self.extra is None or find_spec(_MODULE_OF_EXTRA[self.extra]) is not None


MEASURES: Mapping[str, Measure] = {
    "snr": Measure("SNR", unit="dB"),
    "segsnr": Measure("Segmental SNR", unit="dB"),
    "segsnr_unclamped": Measure("Unclamped segmental SNR", unit="dB", by_default=False),
    "fwsegsnr": Measure("Frequency-weighted segmental SNR", unit="dB"),
    "si_sdr": Measure("SI-SDR", unit="dB"),
    "sdr": Measure("SDR", unit="dB"),
    "llr": Measure("Log-likelihood ratio", higher_is_better=False),
    "wss": Measure("Weighted spectral slope", higher_is_better=False),
    "cepstral": Measure("Cepstral distance", higher_is_better=False, unit="dB"),
    "itakura_saito": Measure("Itakura-Saito distance", higher_is_better=False),
    "snr_loss": Measure("SNR loss", higher_is_better=False),
    "stoi": Measure("STOI", extra="score"),
    "estoi": Measure("Extended STOI", extra="score"),
    "pesq": Measure("PESQ", extra="pesq"),
    "pesq_raw": Measure("Raw narrowband PESQ", extra="pesq"),
    "csig": Measure("CSIG", extra="pesq"),
    "cbak": Measure("CBAK", extra="pesq"),
    "covl": Measure("COVL", extra="pesq"),
    "dnsmos": Measure("DNSMOS, overall", extra="dnsmos", by_default=False),
    "dnsmos_sig": Measure("DNSMOS, speech", extra="dnsmos", by_default=False),
    "dnsmos_bak": Measure("DNSMOS, background", extra="dnsmos", by_default=False),
}


def choose_measures(measures: str | Iterable[str] | None = None) -> list[str]:
    """The keys that `score` returns for `measures`, in order.

    Raises for a name that is unknown or whose extra is missing, so a long job can fail early.
    """
    if measures is None:
        return [key for key, one in MEASURES.items() if one.by_default and one.installed]
    if isinstance(measures, str):
        measures = [measures]
    if not isinstance(measures, Iterable):
        raise SettingError(f"measures must be a list of names, not {measures!r}")
    keys = list(dict.fromkeys(map(str, measures)))
    for key in keys:
        if key not in MEASURES:
            raise unknown_name("measure", key, MEASURES)
        if extra := MEASURES[key].extra:
            import_extra(_MODULE_OF_EXTRA[extra], extra)
    return keys
