"""Other libraries' arrays, such as torch's tensors, as NumPy's views of them."""

from typing import Any

import numpy as np

PROTOCOLS = "__array__", "__array_interface__", "__array_struct__"
#: Frames and their columns have names to keep, and Dask's collections an order to check.
NOT_BARE = "columns", "to_frame", "__dask_graph__"


def has_buffer(values: Any) -> bool:
    try:
        with memoryview(values):
            return True
    except TypeError:
        return False


def is_tensor(values: Any) -> bool:
    if values is None or isinstance(values, (np.ndarray, np.generic, list, bytes)):
        return False
    if any(hasattr(values, name) for name in NOT_BARE):
        return False
    return hasattr(values, "__dlpack__") or has_protocol(values)


def has_protocol(values: Any) -> bool:
    """Whether `np.asarray` takes it whole. It does not look for DLPack."""
    return any(hasattr(values, name) for name in PROTOCOLS) or has_buffer(values)


def viewed(values: Any, name: str) -> Any:
    """A tensor as an array of its own dtype, and anything else as it is."""
    if type(values) is np.ndarray or not is_tensor(values):
        return values
    try:
        if getattr(values, "requires_grad", False):
            values = values.detach()
        if str(getattr(values, "dtype", None)) == "torch.bfloat16":
            values = values.float()  # NumPy has no such dtype, and float32 holds it exactly
        return np.asanyarray(values) if has_protocol(values) else np.from_dlpack(values)
    except (TypeError, RuntimeError, BufferError) as error:
        raise TypeError(f"Input {name} cannot be read as a NumPy array: {error}") from error
