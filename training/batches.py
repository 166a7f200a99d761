"""An endless supply of batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from training.corpus import Corpus
from training.examples import Example, make_example
from training.scenes import SceneMaker

SCENE_SECONDS = 6.144
_POOL = 1024
_LIVE_SHARE = 0.3


class Batch(NamedTuple):
    features: Tensor  # this and the next are (frames, size, ...)
    truth: Tensor
    is_live: Tensor

    @staticmethod
    def of(examples: list[Example]) -> "Batch":
        features, truth, is_live = zip(*examples, strict=True)
        arrays = np.stack(features, axis=1), np.stack(truth, axis=1), np.array(is_live)
        return Batch(*map(torch.from_numpy, arrays))


class Batches(torch.utils.data.IterableDataset[Batch]):
    """Batches drawn from a pool of scenes that keeps changing.

    Making a scene costs half as much as learning from it on a CPU, so each is used about `reuse`
    times.
    """

    def __init__(self, corpus: Corpus, size: int, reuse: int, seed: list[int]) -> None:
        self._corpus, self._size, self._reuse, self._seed = corpus, size, reuse, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = torch.utils.data.get_worker_info()
        seed = [*self._seed, worker.id if worker else 0]
        scenes = SceneMaker(self._corpus, SCENE_SECONDS, seed)
        rng = np.random.default_rng([*seed, 1])
        pool: list[Example] = []
        while True:
            is_full = len(pool) >= max(_POOL, self._size)
            for _ in range(-(-self._size // self._reuse) if is_full else self._size):
                pool.append(make_example(scenes.scene(), is_live=rng.random() < _LIVE_SHARE))
                if is_full:
                    del pool[0]
            yield Batch.of([pool[i] for i in rng.choice(len(pool), self._size, replace=False)])
