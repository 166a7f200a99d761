import numpy as np
import pytest
from signals import white

from unhiss.dsp.processors import Chain, Cuts, PerChannel, Segmented, Untouched, run_whole


class MovingSum:
    """Of the last five samples. It holds `latency` back, and adds `mark` to tell pieces apart."""

    def __init__(self, latency=0, mark=0.0, channels=1):
        self.latency, self.mark = latency, np.float32(mark)
        self.heard, self.done = np.zeros((4, channels), np.float32), 4

    def process(self, block):
        self.heard = np.concatenate([self.heard, block])
        return self.until(len(self.heard) - self.latency)

    def flush(self):
        return self.until(len(self.heard))

    def until(self, stop):
        start, self.done = self.done, max(stop, self.done)
        return sum(self.heard[start - n : self.done - n] for n in range(5)) + self.mark


def in_blocks(processor, samples, rng):
    outputs, given = [], 0
    for block in np.split(samples, np.sort(rng.integers(len(samples) + 1, size=12))):
        outputs.append(processor.process(block))
        given += len(block)
        assert 0 <= given - sum(map(len, outputs)) <= processor.latency
    return np.concatenate([*outputs, processor.flush()])


@pytest.mark.parametrize("seed", range(40))
def test_pieces_join_into_the_whole(seed):
    rng = np.random.default_rng(seed)
    samples = white((rng.choice([0, 1, 50, 56, 57, rng.integers(600)]), 2), seed=seed)
    cuts, jobs = Cuts(length=50, run_in=4, run_out=6, fade=3), rng.integers(1, 4)
    pieces = Segmented(lambda: MovingSum(3, channels=2), cuts, 2, jobs)
    whole = run_whole(MovingSum(channels=2), samples)
    assert np.array_equal(in_blocks(pieces, samples, rng), whole)


def test_one_piece_fades_into_the_next():
    marks = iter(range(9))
    pieces = Segmented(lambda: MovingSum(mark=next(marks)), Cuts(50, 4, 6, 4), 1, jobs=1)
    output = run_whole(pieces, np.zeros((80, 1), np.float32))[:, 0]
    assert output.tolist() == [0] * 50 + [0.125, 0.375, 0.625, 0.875] + [1] * 26


@pytest.mark.parametrize("seed", range(6))
def test_channels_and_chains_keep_time(seed):
    samples, rng = white((300, 3), seed=seed), np.random.default_rng(seed)
    channels = PerChannel([MovingSum(40), Untouched(1), MovingSum(7)], jobs=1 + seed % 3)
    wanted = run_whole(MovingSum(channels=3), samples)
    wanted[:, 1] = samples[:, 1]
    output = in_blocks(Chain(channels, MovingSum(9, channels=3)), samples, rng)
    assert np.array_equal(output, run_whole(MovingSum(channels=3), wanted))
