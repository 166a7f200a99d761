"""A training run: the schedule, validation, checkpoints, and the weights that come out."""

import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from training.batches import SCENE_SECONDS, Batch, Batches
from training.checkpoint import load_checkpoint, save_checkpoint
from training.corpus import Corpus
from training.examples import make_example
from training.learner import Learner
from training.network import PriorNetwork
from training.scenes import SceneMaker
from unhiss.stages.weights import Weights

_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.6
_VALIDATION_SCENES = 96
_CHECK_EVERY_HOURS = 5


@dataclass(frozen=True)
class Plan:
    hours: float  # of audio to learn from
    rate: float
    batch: int
    workers: int
    seed: int

    @property
    def steps(self) -> int:
        return math.ceil(self.hours * 3600 / (self.batch * SCENE_SECONDS))

    def rate_at(self, step: int) -> float:
        remaining = (1 - step / self.steps) / _DECAY_SHARE
        return self.rate * min((step + 1) / _WARM_UP_STEPS, 1, remaining)


def train(corpus: Corpus, folder: Path, plan: Plan, start: Weights | None, credits: str) -> None:
    """Train, or go on from the checkpoint in `folder`, and keep the best weights there."""
    torch.manual_seed(plan.seed)
    torch.set_flush_denormal(True)
    network = PriorNetwork()
    if start:
        network.load_state_dict({name: torch.tensor(a) for name, a in start.arrays.items()})
    learner = Learner(network, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    checkpoint = folder / "checkpoint.npz"
    first, best = 0, math.inf
    if checkpoint.exists():
        first, best = load_checkpoint(checkpoint, learner)
        print(f"Resuming from {checkpoint}; name another folder to start afresh.", file=sys.stderr)

    def validate() -> float:
        nonlocal best
        if (loss := learner.judge(validation)) < best:
            arrays = {name: a.cpu().numpy() for name, a in learner.average.state_dict().items()}
            Weights(arrays, credits).save(folder / "weights.npz")
            best = loss
        return loss

    learning, held_out = corpus.split()
    validation = _validation_batch(held_out)
    print(f"Step {first} of {plan.steps}: validation loss {validate():.4f}")
    reuse = 2 if plan.workers else 5
    supply = Batches(learning, plan.batch, reuse, [plan.seed, first])
    batches = torch.utils.data.DataLoader(supply, batch_size=None, num_workers=plan.workers)
    interval = math.ceil(plan.steps * _CHECK_EVERY_HOURS / plan.hours)
    losses, began = [], time.monotonic()
    for step, batch in zip(range(first + 1, plan.steps + 1), batches, strict=False):
        losses.append(learner.learn(batch, plan.rate_at(step - 1)))
        if step % interval and step < plan.steps:
            continue
        loss = validate()
        save_checkpoint(checkpoint, learner, step, best)
        minutes_left = (time.monotonic() - began) / (step - first) * (plan.steps - step) / 60
        print(
            f"Step {step} of {plan.steps}: validation loss {loss:.4f}, training loss"
            f" {sum(losses) / len(losses):.4f}, {minutes_left:.0f} minutes left",
            flush=True,
        )
        losses.clear()


def _validation_batch(corpus: Corpus) -> Batch:
    scenes = SceneMaker(corpus, SCENE_SECONDS, seed=0)
    count = min(_VALIDATION_SCENES, 8 * len(corpus.speech))
    return Batch.of([make_example(scenes.scene(), is_live=i % 4 == 0) for i in range(count)])
