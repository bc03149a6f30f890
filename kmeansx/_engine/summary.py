"""What a fit must know about all its rows before it starts."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kmeansx._typing import Doubles

#: Below this, squared differences lose their precision to underflow.
SMALLEST_SCALE = 1e-144


class Moments(NamedTuple):
    n_rows: Any  # or their weight
    mean: Doubles
    scatter: Any  # summed squared distance to the mean: for each column, or for them all

    def merge(self, other: Moments) -> Moments:
        n_rows, gap = self.n_rows + other.n_rows, other.mean - self.mean
        share = other.n_rows / (n_rows or 1)
        sq_gap = gap**2 if np.ndim(self.scatter) else float((gap**2).sum())
        scatter = self.scatter + (other.scatter + sq_gap * self.n_rows * share)
        return Moments(n_rows, self.mean + gap * share, scatter)


@dataclass(slots=True)
class Summary:
    """Describes the rows of positive weight. Its moments are unweighted."""

    count: int
    mean: Doubles
    scatter: float  # summed squared distance to the mean
    largest: float  # magnitude
    finest_bit: float  # every weighted value is a multiple of 2**this
    finest_weight_bit: float  # and every weight of 2**this

    @property
    def variance(self) -> float:
        """The mean of the columns' variances."""
        return self.scatter / (self.count * len(self.mean))

    def __add__(self, other: Summary) -> Summary:
        ours, theirs = (Moments(each.count, each.mean, each.scatter) for each in (self, other))
        return Summary(
            *ours.merge(theirs),
            max(self.largest, other.largest),
            min(self.finest_bit, other.finest_bit),
            min(self.finest_weight_bit, other.finest_weight_bit),
        )

    def check_scale(self) -> None:
        if not self.count:
            raise ValueError(
                "metric='cosine' needs a row that has a direction, but every row of "
                "positive weight is all zeros."
            )
        if 0 < self.largest < SMALLEST_SCALE:
            raise ValueError(
                f"The values in X are all smaller than {SMALLEST_SCALE:g}, so their "
                "squares underflow. Multiply X by a large number first."
            )
        # A row's weighted values must not all vanish, unless its weight alone does that.
        lightest_bit = self.finest_weight_bit + 52
        if 0 < self.largest < 2**-60 and math.log2(self.largest) + lightest_bit < -1022:
            raise ValueError(
                "The values in X are so small, and the weights so uneven, that their "
                "products underflow. Multiply X by a large number first."
            )
