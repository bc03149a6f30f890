"""How a pass runs, which changes its speed alone. The costs are in src/kernels/plan/."""

from typing import NamedTuple

from kmeansx import _core


class Plan(NamedTuple):
    """The fields of `kx_plan`, in order: see src/core.h."""

    precision: int
    may_sharpen: bool
    group_size: int
    history_length: int
    tree_rows: int
    passes_before_boxes: int


def choose_plan(
    n: int,
    d: int,
    k: int,
    mean_length: int,
    is_sparse: bool,
    use: int,
    precision: int = -1,
    is_float32: bool = False,
) -> Plan:
    """For a `use` such as `_core.SEEDING`, at the precision given or the best."""
    fields = _core.choose_plan(n, d, k, mean_length, is_sparse, is_float32, use, precision)
    return Plan._make(fields.values())
