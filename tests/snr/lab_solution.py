"""A worked solution to docs/lab/starter.py."""

import numpy as np

RATE = 8000
FRAME, HOP = 240, 80
ORDER = 12
EMPHASIS = 0.95


def add_noise(speech, snr_db, rng):
    noise = rng.standard_normal(len(speech))
    return speech + noise * np.sqrt(np.sum(speech**2) / np.sum(noise**2) / 10 ** (snr_db / 10))


def frames(signal):
    emphasised = np.append(signal[0], signal[1:] - EMPHASIS * signal[:-1])
    starts = np.arange(0, len(signal) - FRAME + 1, HOP)
    return emphasised[starts[:, None] + np.arange(FRAME)] * np.hamming(FRAME)


def lp_coefficients(frame, order=ORDER):
    r = np.correlate(np.append(frame, np.zeros(order)), frame)
    a, error = np.zeros(order), r[0]
    for i in range(order if error > 0 else 0):
        a[i] = k = (r[i + 1] - a[:i] @ r[i:0:-1]) / error
        a[:i] -= k * a[:i][::-1]
        error *= 1 - k**2
    return a


def lp_cepstrum(a):
    c = np.array(a, float)
    for n in range(2, len(a) + 1):
        c[n - 1] += sum(k / n * c[k - 1] * a[n - k - 1] for k in range(1, n))
    return c


def features(signal):
    return np.array([lp_cepstrum(lp_coefficients(frame)) for frame in frames(signal)])


def _distances(vectors, codebook):
    return np.sum((vectors[:, None] - codebook) ** 2, axis=2)


def distortion(vectors, codebook):
    return _distances(vectors, codebook).min(axis=1).mean()


def lbg(vectors, size):
    codebook, nudge = vectors.mean(axis=0)[None], 0.01 * vectors.std(axis=0)
    while len(codebook) < size:
        codebook, last = np.vstack([codebook + nudge, codebook - nudge]), np.inf
        while True:
            distances = _distances(vectors, codebook)
            cells, errors = distances.argmin(axis=1), distances.min(axis=1)
            if errors.mean() >= (1 - 1e-3) * last:
                break
            last = errors.mean()
            for cell in np.unique(cells):
                codebook[cell] = vectors[cells == cell].mean(axis=0)
            empty = np.setdiff1d(range(len(codebook)), cells)
            codebook[empty] = codebook[np.bincount(cells, errors).argmax()] + nudge
    return codebook


def soft_decision(distortions, snrs):
    *best, fourth = np.argsort(distortions)[:4]
    leads = distortions[fourth] - np.take(distortions, best)
    return np.average(np.take(snrs, best), weights=leads) if leads.any() else snrs[best[0]]


def train(clips, snrs, size, rng):
    return [
        lbg(np.vstack([features(add_noise(clip, snr, rng)) for clip in clips]), size)
        for snr in snrs
    ]


def evaluate(clips, test_snrs, codebooks, snrs, rng):
    def error(clip, snr):
        vectors = features(add_noise(clip, snr, rng))
        return abs(soft_decision([distortion(vectors, book) for book in codebooks], snrs) - snr)

    aae = np.array([np.mean([error(clip, snr) for clip in clips]) for snr in test_snrs])
    return aae, aae.mean()
