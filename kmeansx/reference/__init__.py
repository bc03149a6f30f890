"""K-means in plain Python and NumPy: slow, obvious, and the specification.

It shares no code with the rest of kmeansx, whose results must equal these bit for bit
on dense input. Centers are float32 if X is, and float64 otherwise. It checks no input.

Examples
--------
>>> from kmeansx import reference
>>> for step in reference.lloyd([[1], [2], [3], [10], [11], [12]], [[1], [2]]):
...     print(step.labels, step.centers.ravel())
[0 1 1 1 1 1] [1.  7.6]
[0 0 0 1 1 1] [ 2. 11.]
[0 0 0 1 1 1] [ 2. 11.]
"""

from kmeansx.reference._assignment import (
    assign,
    assign_within_limits,
    nearest,
    sq_distances,
    unit_rows,
)
from kmeansx.reference._fit import Result, Step, fit, kmeans_plusplus, lloyd, prepare
from kmeansx.reference._means import direction, mean, move_centers

__all__ = [
    "Result",
    "Step",
    "assign",
    "assign_within_limits",
    "direction",
    "fit",
    "kmeans_plusplus",
    "lloyd",
    "mean",
    "move_centers",
    "nearest",
    "prepare",
    "sq_distances",
    "unit_rows",
]
