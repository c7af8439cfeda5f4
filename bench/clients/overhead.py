"""Times fit() beside the command on the same table, in CPU seconds of Python and its children.

Usage: MIXWELL=BINARY python bench/clients/overhead.py
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

import mixwell
import numpy as np
import pandas as pd

FORMULA = "y ~ x + z + g"


def cpu(work: Callable[[], object], *whose: int) -> float:
    def used() -> float:
        return sum(getrusage(who).ru_utime + getrusage(who).ru_stime for who in whose)

    before = used()
    work()
    return used() - before


def command(file: str) -> float:
    words = [os.environ["MIXWELL"], "fit", file, "--formula", FORMULA, "--seed", "1"]
    return cpu(partial(subprocess.run, words, capture_output=True, check=True), RUSAGE_CHILDREN)


with tempfile.TemporaryDirectory() as folder:
    os.environ["MIXWELL_WORKSPACE"] = folder
    random = np.random.default_rng(1)
    for rows, repeats in ((100, 40), (1_000_000, 3)):
        data = pd.DataFrame({"x": random.normal(size=rows), "z": random.random(rows), "g": random.choice(list("abcde"), rows)})
        data["y"] = data.x + random.normal(size=rows)
        data.to_csv(f"{folder}/d.csv", index=False)
        data.to_parquet(f"{folder}/d.parquet")
        call = partial(mixwell.fit, FORMULA, data, seed=1, quiet=True)
        call()
        times = [
            (cpu(call, RUSAGE_SELF, RUSAGE_CHILDREN), command(f"{folder}/d.csv"), command(f"{folder}/d.parquet"))
            for _ in range(repeats)
        ]
        print("{} rows: fit {:.3f} s; command on CSV {:.3f} s, on Parquet {:.3f} s".format(rows, *np.mean(times, axis=0)))
