"""K-means on validated input: prepared rows, seeding, and the one Lloyd driver.

Centers are float64 throughout, and hold values already rounded to the output dtype.
"""

import os

import joblib

from kmeansx import _core, _system

_system.allow_other_openmp_runtimes()  # before the first call that starts ours
if "OMP_NUM_THREADS" not in os.environ:
    # OpenMP itself counts hyperthreads, and ignores container quotas.
    _core.cap_threads(joblib.cpu_count(only_physical_cores=True))
