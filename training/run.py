"""A training run: the schedule, validation, checkpoints, and the weights that come out."""

import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from training.batches import Examples, Playlist
from training.checkpoint import Checkpoint
from training.corpus import Corpus, split
from training.learner import Learner
from training.network import Network
from training.scenes import CHUNK_FRAMES
from training.validation import Validation
from unhiss.network.bands import HOP_SECONDS
from unhiss.network.design import DESIGN
from unhiss.network.weights import Weights

_CHUNK_SECONDS = CHUNK_FRAMES * HOP_SECONDS
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.5
_CHECK_EVERY_HOURS = 8


@dataclass(frozen=True)
class Plan:
    hours: float  # of audio to learn from
    learning_rate: float
    batch: int
    workers: int
    seed: int
    compiled: bool = False

    @property
    def steps(self) -> int:
        return math.ceil(self.hours * 3600 / (self.batch * _CHUNK_SECONDS))

    def rate_at(self, step: int) -> float:
        remaining = (1 - step / self.steps) / _DECAY_SHARE
        return self.learning_rate * min((step + 1) / _WARM_UP_STEPS, 1, remaining)


def train(corpus: Corpus, folder: Path, plan: Plan, start: Weights | None, credits: str) -> None:
    """Train, or go on from the checkpoint in `folder`, and keep the best weights there."""
    learner, first, best = _learner(folder / "checkpoint.npz", plan, start)
    edges = learner.network.design.edges
    learning, held_out = split(corpus)
    validation = Validation(held_out, edges, learner.device)

    def validate(step: int, progress: str = "") -> None:
        nonlocal best
        loss, kinds = validation.judge(learner)
        if loss < best:
            arrays = {name: a.cpu().numpy() for name, a in learner.average.state_dict().items()}
            Weights(arrays, edges, credits).save(folder / "weights.npz")
            best = loss
        print(f"Step {step} of {plan.steps}: validation loss {loss:.4f}{progress}", flush=True)
        print(f"  SNR in dB, live/recording: {kinds}", file=sys.stderr, flush=True)

    validate(first)
    playlist = _playlist(learning, learner, plan, [plan.seed, first])
    interval = math.ceil(plan.steps * _CHECK_EVERY_HOURS / plan.hours)
    losses, began = [], time.monotonic()
    for step in range(first + 1, plan.steps + 1):
        loss, states = learner.learn(*playlist.draw(), plan.rate_at(step - 1), step)
        playlist.advance(states)
        losses.append(loss)
        if step % interval == 0 or step == plan.steps:
            left = (time.monotonic() - began) / (step - first) * (plan.steps - step) / 60
            mean = torch.stack(losses).nanmean()
            validate(step, f", training loss {mean:.4f}, {left:.0f} minutes left")
            Checkpoint.of(learner, step, best).save(folder / "checkpoint.npz")
            losses.clear()


def _learner(path: Path, plan: Plan, start: Weights | None) -> tuple[Learner, int, float]:
    """With the step that it has reached, and its best validation loss."""
    torch.manual_seed(plan.seed)
    torch.set_flush_denormal(True)
    checkpoint = Checkpoint.load(path) if path.exists() else None
    origin = checkpoint or start
    network = Network(origin.design if origin else DESIGN)
    if start and not checkpoint:
        network.load_state_dict({name: torch.tensor(a) for name, a in start.arrays.items()})
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    learner = Learner(network, device, plan.compiled)
    if not checkpoint:
        return learner, 0, math.inf
    print(f"Resuming from {path}; name another folder to start afresh.", file=sys.stderr)
    checkpoint.restore(learner)
    return learner, checkpoint.step, checkpoint.best


def _playlist(corpus: Corpus, learner: Learner, plan: Plan, seed: list[int]) -> Playlist:
    examples = torch.utils.data.DataLoader(
        Examples(corpus, learner.network.design.edges, seed),
        batch_size=None,
        collate_fn=_unchanged,
        num_workers=plan.workers,
        prefetch_factor=32 if plan.workers else None,
    )
    # A scene heard again teaches far less than a new one, but a GPU would wait for new ones.
    plays = 1 if learner.device.type == "cpu" else 4
    return Playlist(iter(examples), plan.batch, learner.network, plays, seed)


def _unchanged(example: object) -> object:
    return example
