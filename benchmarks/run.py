"""Time the course beside its peers: python benchmarks/run.py [JOB ...]."""

import argparse
import platform
import warnings

import numpy as np
from fitting import growth, irregular, large, many, profile, repeats, small
from questions import formulas, goodness, tables, tests
from ranges import censored, counts, intervals, lifetimes, truncated
from regression import regressions, simulation
from waiting import files, sliders, waits

JOBS = {
    job.__name__: job
    for job in (
        *(many, irregular, large, small, repeats, growth),
        *(censored, intervals, truncated, counts, lifetimes, regressions, simulation),
        *(profile, formulas, tests, goodness, tables),
        *(files, sliders, waits),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; all by default")
    jobs = parser.parse_args().jobs or JOBS
    if unknown := set(jobs) - set(JOBS):
        parser.error(f"there is no job called {unknown.pop()}")
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {platform.machine()}")
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for name in jobs:
            JOBS[name]()
