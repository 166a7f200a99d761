"""An endless supply of batches."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from training.corpus import Corpus
from training.examples import make_example
from training.scenes import SceneMaker

SCENE_SECONDS = 6.144
_POOL = 1024
_LIVE_SHARE = 0.3


class Batches(torch.utils.data.IterableDataset[tuple[Tensor, Tensor]]):
    """Features and truth, `(frames, size, ...)`, drawn from a pool of scenes that keeps changing.

    Making a scene costs more than learning from it on a CPU, so each is used about `reuse` times.
    """

    def __init__(self, corpus: Corpus, size: int, reuse: int, seed: list[int]) -> None:
        self._corpus, self._size, self._reuse, self._seed = corpus, size, reuse, seed

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        worker = torch.utils.data.get_worker_info()
        seed = [*self._seed, worker.id if worker else 0]
        scenes, rng = (
            SceneMaker(self._corpus, SCENE_SECONDS, seed),
            np.random.default_rng([*seed, 1]),
        )
        pool: list[tuple[Tensor, Tensor]] = []
        while True:
            is_full = len(pool) >= max(_POOL * (self._reuse > 1), self._size)
            for _ in range(-(-self._size // self._reuse) if is_full else self._size):
                example = make_example(scenes.scene(), live=rng.random() < _LIVE_SHARE)
                features, truth = map(torch.from_numpy, example)
                pool.append(
                    (features.to(torch.float16, memory_format=torch.contiguous_format), truth)
                )
                if is_full:
                    del pool[0]
            chosen = [pool[i] for i in rng.choice(len(pool), self._size, replace=False)]
            features, truth = (torch.stack(part, dim=1) for part in zip(*chosen, strict=True))
            yield features, truth
