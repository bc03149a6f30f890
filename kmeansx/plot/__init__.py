"""Pictures of clusterings, drawn with matplotlib.

Each function draws on `ax`, or else on a new figure, and returns what it drew. None
shows or saves a figure, or changes a model.
"""

import kmeansx._drawing  # noqa: F401  (says what to install, if matplotlib is missing)
from kmeansx.plot._clusters import clusters, regions
from kmeansx.plot._grids import against_classes, center_images
from kmeansx.plot._profiles import profiles
from kmeansx.plot._scores import criteria, elbow, silhouettes
from kmeansx.plot._steps import animation, steps

__all__ = [
    "against_classes",
    "animation",
    "center_images",
    "clusters",
    "criteria",
    "elbow",
    "profiles",
    "regions",
    "silhouettes",
    "steps",
]
