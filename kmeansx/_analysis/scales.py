"""Whether a few columns settle the clusters by their units alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.sparsefuncs import mean_variance_axis

from kmeansx._engine.rows import Rows

#: Up to this many columns swamp the rest if they hold this share of the variance, and each has
#: this many times the standard deviation of any other.
MAX_SWAMPING, SHARE, RATIO = 3, 0.9, 5
#: The variances are taken on about this many values.
SAMPLE_VALUES = 2_000_000


def column_variances(rows: Rows) -> Any:
    sample = rows.X[:: 1 + rows.X.size // SAMPLE_VALUES].astype(np.float64)
    return mean_variance_axis(sample, 0)[1] if rows.is_sparse else (sample - sample[0]).var(0)


def scale_notes(rows: Rows, names: Sequence[Any]) -> list[str]:
    variances = column_variances(rows)
    order = np.argsort(-variances, kind="stable")[: MAX_SWAMPING + 1]
    for count in range(1, len(order)):
        least, following = variances[order[count - 1 : count + 1]]
        share = variances[order[:count]].sum() / (variances.sum() or 1)
        if share >= SHARE and least >= RATIO**2 * following > 0:
            own = [repr(names[j]) if len(names) else str(j) for j in order[:count].tolist()]
            subject = (
                f"Column {own[0]} holds" if count == 1 else f"Columns {', '.join(own)} hold"
            )
            part = f"{share:.1%}" if share < 0.999 else "almost all"
            return [
                f"{subject} {part} of the variance, so the others hardly count. Scale the "
                "columns first, as StandardScaler does, unless they share one unit."
            ]
    return []
