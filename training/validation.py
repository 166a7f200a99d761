"""Fixed scenes of each kind, from recordings of speech, noise and rooms that are held out."""

import numpy as np
import torch

from training.batches import SCENE_POWER, Batch
from training.corpus import Corpus
from training.examples import make_example
from training.learner import Learner
from training.scenes import SCENE_KINDS, Scene, SceneMaker
from unhiss.network.bands import Edges

_CHUNKS = {"pause": 24}
# Beside the kinds of scene: a name, and what it fixes.
_VARIANTS = {
    "48 kHz": {"kind": "talk", "rate": 48_000},
    "8 kHz": {"kind": "talk", "rate": 8_000},
    "kept room": {"kind": "room", "keeps_room": True},
}


def validation_scenes(corpus: Corpus, count: int) -> dict[str, list[Scene]]:
    """`count` of each kind, and more of ordinary talk."""
    settings = {kind: {"kind": kind} for kind in SCENE_KINDS} | _VARIANTS
    scenes = {}
    for number, (name, fixed) in enumerate(settings.items()):
        maker = SceneMaker(corpus, np.random.default_rng(number))
        fixed = {"rate": 16_000, "keeps_room": False, "chunks": _CHUNKS.get(name, 3)} | fixed
        share = {"talk": 5, "room": 2, "pause": 0.25, "no speech": 0.25}.get(name, 1)
        scenes[name] = [maker.scene(**fixed) for _ in range(max(int(share * count), 1))]
    return scenes


class Validation:
    def __init__(self, corpus: Corpus, edges: Edges, device: torch.device) -> None:
        self._batches = {}
        for name, scenes in validation_scenes(corpus, min(8, len(corpus["speech"]))).items():
            examples = [make_example(s, edges, is_stream=i % 4 == 3) for i, s in enumerate(scenes)]
            self._batches[name] = Batch.of(examples, device)

    @torch.no_grad()
    def judge(self, learner: Learner) -> tuple[float, str]:
        """The averaged weights' loss, and each kind's SNR in dB from each pass, in words."""
        network, losses, lines = learner.average, [], []
        for name, batch in self._batches.items():
            state = torch.zeros(len(batch.keeps_room), network.state_size, device=learner.device)
            answers, assessments, _ = network(batch.levels, batch.phases, batch.keeps_room, state)
            losses.append(learner.loss(answers, assessments, batch))
            outputs = (learner.loss.output(answer, batch) for answer in answers[:2])
            errors = (learner.loss.error_db(output, batch) for output in outputs)
            lines.append(
                f"{name} "
                + "/".join(f"{10 * np.log10(SCENE_POWER) - e.mean():.1f}" for e in errors)
            )
        return torch.cat(losses).mean().item(), ", ".join(lines)
