"""Does enhancing help a recogniser? `python -m benchmarks.recognition DATA`.

The data has no transcripts, so the references are model-labelled: whisper-small's, of the clean
speech. It needs PyTorch, transformers and ctranslate2, and downloads both models from
huggingface.co.
"""

import argparse
import hashlib
import json
from pathlib import Path

import ctranslate2
import numpy as np
from transformers import WhisperProcessor, logging

import unhiss
from benchmarks.quality import pairs
from unhiss.audio import atomic
from unhiss.dsp.samples import Floats

_RATE = 16_000
_SNRS = (None, 15, 5, 0)
_REDUCTIONS = (6, None)
_SENTENCES_A_CLIP = 4
_PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


class Recogniser:
    """Whisper in 8 bits. Its normalised words are kept on disk, since they take minutes."""

    def __init__(self, name: str, cache: Path) -> None:
        self._processor = WhisperProcessor.from_pretrained(f"openai/{name}")
        if not (cache / name).exists():
            converter = ctranslate2.converters.TransformersConverter(f"openai/{name}")
            converter.convert(str(cache / name), quantization="int8")
        self._model = ctranslate2.models.Whisper(str(cache / name), intra_threads=1)
        self._path = cache / name / "transcripts.json"
        self._heard = json.loads(self._path.read_text()) if self._path.exists() else {}

    def words(self, clips: list[Floats]) -> list[list[str]]:
        return [self._text(clip).split() for clip in clips]

    def _text(self, clip: Floats) -> str:
        if (key := hashlib.sha256(clip.tobytes()).hexdigest()) not in self._heard:
            mels = self._processor(clip, sampling_rate=_RATE, return_tensors="np").input_features
            features = ctranslate2.StorageView.from_array(np.ascontiguousarray(mels))
            most = 10 + 6 * len(clip) // _RATE  # a recogniser that loops would swamp the count
            # It keeps half of the length for a prompt.
            [result] = self._model.generate(features, [_PROMPT], beam_size=1, max_length=2 * most)
            text = self._processor.decode(result.sequences_ids[0], skip_special_tokens=True)
            self._heard[key] = self._processor.tokenizer.normalize(text)
            with atomic(self._path) as partial:
                partial.write_text(json.dumps(self._heard))
        return self._heard[key]


def clips_and_noises(data: Path) -> list[tuple[Floats, Floats]]:
    """Read speech, with the noises of DNS and NOISEX in turn. Joining clips to fill Whisper's half
    minute would be quicker, but it then skips whole sentences."""
    talkers = [unhiss.read(path)[0] for path in sorted((data / "eval/talkers").glob("*.flac"))]
    dns, sentences = pairs(data, "dns"), [clean for clean, _, _ in pairs(data, "voicebank")]
    noises = [noisy - clean for clean, noisy, _ in dns]
    noises += [unhiss.read(path)[0] for path in sorted((data / "eval/noisex").glob("*.flac"))]
    speech = talkers + [clean for clean, _, _ in dns]
    for first in range(0, len(sentences), _SENTENCES_A_CLIP):
        speech.append(np.concatenate(sentences[first : first + _SENTENCES_A_CLIP]))
    return [(clean, noises[i % len(noises)]) for i, clean in enumerate(speech)]


def word_errors(reference: list[str], heard: list[str]) -> int:
    """Levenshtein's distance."""
    row = list(range(len(heard) + 1))
    for i, wanted in enumerate(reference, 1):
        above, row = row, [i]
        for j, word in enumerate(heard):
            row.append(min(above[j] + (word != wanted), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def main(data: Path, cache: Path) -> None:
    logging.set_verbosity_error()
    cache.mkdir(parents=True, exist_ok=True)
    scenes = clips_and_noises(data)
    references = Recogniser("whisper-small", cache).words([clean for clean, _ in scenes])
    recogniser, counts = Recogniser("whisper-base", cache), np.array([*map(len, references)])
    draws = np.random.default_rng(0).integers(len(scenes), size=(5000, len(scenes)))

    def errors(clips: list[Floats]) -> np.ndarray:
        return np.array([*map(word_errors, references, recogniser.words(clips))])

    print(f"Word errors in % of {counts.sum()} words; the change, with a 95 % bootstrap interval\n")
    print(
        "| SNR | Untouched |", *(f"At most {db} dB |" if db else "No cap |" for db in _REDUCTIONS)
    )
    print("|---" * (2 + len(_REDUCTIONS)) + "|")
    for snr in _SNRS:
        clips = [x if snr is None else unhiss.mix(x, noise, snr) for x, noise in scenes]
        plain = errors(clips)
        cells = ["Clean" if snr is None else f"{snr} dB", f"{100 * plain.sum() / counts.sum():.1f}"]
        for db in _REDUCTIONS:
            change = errors([unhiss.enhance(x, _RATE, max_reduction_db=db) for x in clips]) - plain
            low, high = np.percentile(
                100 * change[draws].sum(1) / counts[draws].sum(1), [2.5, 97.5]
            )
            cells.append(f"{100 * change.sum() / counts.sum():+.1f} ({low:+.1f} to {high:+.1f})")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recognition", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds eval/")
    parser.add_argument("--cache", type=Path, default=Path("runs/transcripts"))
    main(**vars(parser.parse_args()))
