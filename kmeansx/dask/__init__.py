"""K-means on Dask arrays and DataFrames, with the compiled kernels on each worker."""

import importlib.util

if importlib.util.find_spec("dask") is None:
    raise ModuleNotFoundError(
        "kmeansx.dask needs Dask: pip install 'kmeansx[dask]'", name="dask"
    )

from kmeansx.dask._estimator import KMeans

__all__ = ["KMeans"]
