"""Pictures of clusterings, drawn with matplotlib.

Each function draws on `ax`, or else on a new figure, and returns what it drew. None
shows or saves a figure, or changes a model.
"""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "kmeansx.plot needs matplotlib: pip install 'kmeansx[plot]'", name=error.name
    ) from error

from kmeansx.plot._clusters import clusters, regions
from kmeansx.plot._grids import against_classes, center_images
from kmeansx.plot._scores import criteria, elbow, silhouettes
from kmeansx.plot._steps import animation, steps

__all__ = [
    "against_classes",
    "animation",
    "center_images",
    "clusters",
    "criteria",
    "elbow",
    "regions",
    "silhouettes",
    "steps",
]
