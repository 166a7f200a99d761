"""Talkers in made-up rooms: a direct path to each microphone, then a decaying tail."""

import numpy as np
from scipy.signal import fftconvolve
from signals import RATE, speech, white

from unhiss.measures import score_separation

PLACES = (
    1.0,
    -0.8,
    0.1,
    -0.35,
    0.55,
)  # from one end of the line of microphones, 1, to the other, -1


def voices(seconds, rate=RATE, count=2):
    """The third is the first, backwards."""
    first, second = speech(seconds, rate), speech(seconds, rate, "cards")
    return [first, second, first[::-1]][:count]


def heard(voice, place, rate=RATE, microphones=2, rt60=0.15, seed=0):
    """`(samples, microphones)`, 15 cm apart."""
    time = np.arange(round(1.2 * rt60 * rate)) / rate
    tails = np.random.default_rng(seed).standard_normal((microphones, len(time)))
    tails *= 10 ** (-3 * time / rt60) * (time > 0.012)
    tails *= np.sqrt(rt60) / np.linalg.norm(tails, axis=1, keepdims=True)
    arrivals = 0.006 + place * np.arange(microphones)[:, None] * 0.15 / 343
    responses = tails + np.sinc((time - arrivals) * rate)
    return fftconvolve(voice[None], responses)[:, : len(voice)].T.astype(np.float32)


def scene(seconds=6, rate=RATE, microphones=2, talkers=2, snr_db=35, rt60=0.15):
    """The mixture, and each talker at the first microphone."""
    images = [
        heard(voice, PLACES[n], rate, microphones, rt60, seed=n)
        for n, voice in enumerate(voices(seconds, rate, talkers))
    ]
    return mixed(images, snr_db)


def meeting(order, seconds=3, rate=RATE, microphones=2, snr_db=25, places=PLACES):
    """Those in `order` speak for so many `seconds` each: the mixture, the talkers and the turns."""
    sources, size = voices(seconds * len(order), rate, 3), seconds * rate
    speaker = np.repeat(order, size)
    images = [
        heard(sources[n % 3] * (speaker == n), places[n], rate, microphones, seed=n)
        for n in range(max(order) + 1)
    ]
    turns = [(talker, n * seconds, (n + 1) * seconds) for n, talker in enumerate(order)]
    return *mixed(images, snr_db), turns


def mixed(images, snr_db=35):
    mixture = np.sum(images, axis=0)
    mixture += white(mixture.shape, mixture.std() * 10 ** (-snr_db / 20))
    return mixture, np.stack([image[:, 0] for image in images], axis=1)


def sdr(references, estimates):
    return score_separation(references, estimates).sdr.mean()


def snr(reference, estimate):
    """Unlike SDR, it forgives no gain, filter or delay."""
    return 10 * np.log10(np.sum(reference**2) / (np.sum((reference - estimate) ** 2) + 1e-30))
