"""Public corpora, recognised anywhere below a folder by the names that their publishers gave."""

import filecmp
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from unhiss.batch.inputs import Inputs
from unhiss.errors import FileError, SettingError, unknown_name

PREFIX = "corpus:"
_NOISEX = (
    "babble|buccaneer[12]|destroyerengine|destroyerops|f16|factory[12]|hfchannel|leopard|m109"
    "|machinegun|pink|volvo|white"
)


@dataclass(frozen=True)
class Corpus:
    """`clean` and `noisy` match "folder/stem", and their groups make the recording's name.

    `noisy_name` gives a mixture's name. `home` is the only place searched, if it exists.
    """

    title: str
    example: str
    clean: str
    noisy: str | None = None
    noisy_name: str = "{clip}"
    home: str | None = None


CORPORA = {
    "librispeech": Corpus("LibriSpeech", "1688-142285-0003.flac", r".*/(\d+-\d+-\d{4})"),
    "noisex-92": Corpus(
        "NOISEX-92",
        "babble.mat or babble.wav",
        rf".*/({_NOISEX})|.*noisex.*/(car)",
        home="eval/noisex",
    ),
    "noizeus": Corpus(
        "NOIZEUS",
        "sp01.wav and sp01_babble_sn5.wav",
        r".*/(sp\d\d)",
        r".*/(sp\d\d_[a-z]+_sn\d+)",
        "{clip}_{noise}_sn{snr}",
        "eval/noizeus",
    ),
    "timit": Corpus("TIMIT", "FCJF0/SA1.WAV", r"([fm][a-z]{3}\d/s[aix]\d+)(?:\.wav)?"),
    "voicebank": Corpus(
        "VoiceBank+DEMAND",
        "clean_testset_wav/p232_001.wav and noisy_testset_wav/p232_001.wav",
        r"clean(?:_testset_wav.*)?/(p\d{3}_\d{3})",
        r"noisy(?:_testset_wav.*)?/(p\d{3}_\d{3})",
        home="eval/voicebank",
    ),
}


def corpus_in(place: str) -> Corpus | None:
    """The corpus that "corpus:NAME" or "corpus:NAME/RECORDING" names; `None` for a path."""
    if not place.startswith(PREFIX):
        return None
    name = place.removeprefix(PREFIX).partition("/")[0].lower()
    if name not in CORPORA:
        raise unknown_name("corpus", name, CORPORA)
    return CORPORA[name]


class Corpora:
    """What lies below one data folder, which is listed once. `locate` finds a path in it."""

    def __init__(self, folder: Path, locate: Callable[[str], Path | None]) -> None:
        self._folder, self._locate = folder, locate
        self._listing = functools.cache(lambda folder: list(_files(folder)))

    def find(self, corpus: Corpus, noisy: bool = False) -> dict[str, Path]:
        """Its clean or noisy recordings, by name and in order. There may be none."""
        if not (pattern := corpus.noisy if noisy else corpus.clean):
            raise SettingError(f"{corpus.title} has no noisy recordings; use noises and snrs")
        found: dict[str, Path] = {}
        matches = re.compile(pattern).fullmatch
        home = self._locate(corpus.home) if corpus.home else None
        for ending, file in self._listing(home or self._folder):
            if match := matches(ending):
                name = "".join(match.groups("")).replace("volvo", "car")
                other = found.setdefault(name, file)
                # Beside it, that is the same sound in another format. Elsewhere it may be a result.
                if other.parent != file.parent and not filecmp.cmp(other, file, shallow=False):
                    raise FileError(
                        f"{other} and {file} are both {name} of {corpus.title}, but differ;"
                        " move one, or give --data a folder that holds only one"
                    )
        return dict(sorted(found.items()))


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each sound file after its "folder/stem" in lower case. NOISEX-92 comes as MATLAB files."""
    sounds = (job.path for job in Inputs([folder]) if not job.error)
    for file in (*sounds, *sorted(folder.rglob("*.mat"))):
        yield f"{file.parent.name}/{file.stem}".lower(), file
