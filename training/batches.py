"""Batches of two seconds each, from scenes that go on from one batch to a later one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from training.corpus import Corpus
from training.examples import Example, make_example
from training.network import Network
from training.scenes import CHUNK_FRAMES, SceneMaker
from unhiss.network.bands import Edges

SCENE_POWER = 0.6  # of a frame, on average, in each chunk
_STREAM_SHARE = 0.45
_OPEN_SCENES, _WAITING_SCENES = 8, 400  # the first for each place in a batch
_NOISE_SHARE = 0.2  # of the noise, in the level that a chunk is heard at


class Batch(NamedTuple):
    """The fields of `Example`, with the batch after the frames."""

    levels: Tensor
    phases: Tensor
    noisy: Tensor
    means: Tensor
    clean: Tensor
    treble: Tensor
    activity: Tensor
    clarity_db: Tensor
    keeps_room: Tensor
    is_stream: Tensor
    is_opening: Tensor

    @staticmethod
    def of(examples: list[Example], device: torch.device) -> "Batch":
        """Each scene is brought to one level, so that a quiet talker counts as a loud one does."""
        fields = (
            np.stack(values, axis=min(np.ndim(values[0]), 1), dtype=np.float32)
            for values in zip(*examples, strict=True)
        )
        batch = Batch(*(torch.from_numpy(field).to(device) for field in fields))
        clean, noisy = ((x * x).sum((2, 3)).mean(0) for x in (batch.clean, batch.noisy))
        scale = (SCENE_POWER / ((1 - _NOISE_SHARE) * clean + _NOISE_SHARE * noisy + 1e-12)).sqrt()
        for spectra in (batch.noisy, batch.clean, batch.treble[:, :, :2]):
            spectra *= scale[:, None, None]
        batch.means.mul_(scale)
        return batch

    def with_residual(self, share: Tensor) -> "Batch":
        """With this share of the noise's amplitude left in what should come out."""
        noisy, clean, cosine = self.treble.unbind(2)
        along = torch.lerp(clean * cosine, noisy, share)
        wanted = (along**2 + ((1 - share) * clean) ** 2 * (1 - cosine**2).clamp(min=0)).sqrt()
        return self._replace(
            clean=torch.lerp(self.clean, self.noisy[1:-1], share),
            treble=torch.stack([noisy, wanted, along / (wanted + 1e-12)], dim=2),
        )

    def split(self, size: int) -> Iterator["Batch"]:
        fields = (field.split(size, dim=min(field.ndim - 1, 1)) for field in self)
        return (Batch(*map(Tensor.contiguous, part)) for part in zip(*fields, strict=True))


def chunk_of(example: Example, start: int, frames: int = CHUNK_FRAMES) -> Example:
    arrays = [
        values[start : start + frames + len(values) - len(example.levels)]
        for values in example
        if isinstance(values, np.ndarray)
    ]
    return Example(*arrays, example.clarity_db, example.keeps_room, example.is_stream, not start)


class Examples(torch.utils.data.IterableDataset[Example]):
    """An endless supply, which a `DataLoader` can make in other processes."""

    def __init__(self, corpus: Corpus, edges: Edges, seed: list[int]) -> None:
        self._corpus, self._edges, self._seed = corpus, edges, seed

    def __iter__(self) -> Iterator[Example]:
        worker = torch.utils.data.get_worker_info()
        rng = np.random.default_rng([*self._seed, worker.id if worker else 0])
        scenes = SceneMaker(self._corpus, rng)
        while True:
            yield make_example(scenes.scene(), self._edges, rng.random() < _STREAM_SHARE)


@dataclass
class Playing:
    """A scene, and how far the network has got in it."""

    example: Example
    at: int
    state: Tensor


class Playlist:
    """The scenes that are under way. The network's state lasts through a scene, as it does in use.

    The backward pass starts each chunk in the state that the one before left it in: that stands in
    for a future with the same talker and noise. Each scene is played `plays` times, far apart.
    The live pass only listens to a long pause, which is far cheaper than learning from it.
    """

    def __init__(
        self, examples: Iterator[Example], size: int, network: Network, plays: int, seed: list[int]
    ) -> None:
        self._examples, self._size, self._network, self._plays = examples, size, network, plays
        self._blank = network.combs.new_zeros(network.state_size)
        self._rng = np.random.default_rng(seed)
        self._waiting: list[Example] = []
        self._playing = [self._next() for _ in range(_OPEN_SCENES * size)]
        self._chosen: list[int] = []

    def draw(self) -> tuple[Batch, Tensor]:
        """A batch, and the network's state at its start."""
        self._chosen = list(self._rng.choice(len(self._playing), self._size, replace=False))
        scenes = [self._playing[index] for index in self._chosen]
        chunks = [chunk_of(scene.example, scene.at) for scene in scenes]
        return Batch.of(chunks, self._blank.device), torch.stack([s.state for s in scenes])

    def advance(self, states: Tensor) -> None:
        """Move on from the last batch, which left the network in `states`."""
        for index, state in zip(self._chosen, states.detach().float().nan_to_num(), strict=True):
            scene = self._playing[index]
            scene.at, scene.state = scene.at + CHUNK_FRAMES, state
            if scene.at >= len(scene.example.levels):
                self._playing[index] = self._next()
            else:
                self._skip_pause(scene)

    def _next(self) -> Playing:
        if len(self._waiting) > _WAITING_SCENES:
            example = self._waiting.pop(self._rng.integers(_WAITING_SCENES))
        else:
            example = next(self._examples)
            self._waiting += [example] * (self._plays - 1)
        return self._skip_pause(Playing(example, 0, self._blank))

    def _skip_pause(self, scene: Playing) -> Playing:
        frames = int(np.argmax(scene.example.activity[scene.at :])) // CHUNK_FRAMES * CHUNK_FRAMES
        if frames:
            pause = Batch.of([chunk_of(scene.example, scene.at, frames)], self._blank.device)
            inputs = pause.levels, pause.phases, pause.keeps_room, scene.state[None]
            scene.at, scene.state = scene.at + frames, self._network.listen(*inputs)[0]
        return scene
