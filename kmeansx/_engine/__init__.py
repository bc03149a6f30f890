"""K-means on validated input: prepared rows, seeding, and the one Lloyd driver.

Centers are float64 throughout, and hold values already rounded to the output dtype.
"""

import os

import joblib

from kmeansx import _core

if "OMP_NUM_THREADS" not in os.environ:
    _core.cap_threads(joblib.cpu_count())  # OpenMP itself ignores container quotas
