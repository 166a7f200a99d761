"""The error of `gain` against a table of known values: `python -m benchmarks.gain FILE.csv`."""

import argparse

import numpy as np

import unhiss

parser = argparse.ArgumentParser(prog="python -m benchmarks.gain", description=__doc__)
parser.add_argument(
    "table", help="columns prior_snr_db, posterior_snr_db, alpha, beta, shape, gain"
)
rows = np.genfromtxt(parser.parse_args().table, delimiter=",", names=True)
snrs = (10 ** (rows[name] / 10) for name in ("prior_snr_db", "posterior_snr_db"))
found = unhiss.gain(*snrs, alpha=rows["alpha"], beta=rows["beta"], shape=rows["shape"])
print(f"{len(rows)} rows; largest relative error {np.abs(found / rows['gain'] - 1).max():.1e}")
