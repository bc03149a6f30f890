import pytest

from kmeansx import _core


@pytest.fixture(params=_core.supported_isas(), scope="module", autouse=True)
def isa(request):
    """Every test in this folder runs on each instruction set that the machine has."""
    before = _core.isa()
    _core.use_isa(request.param)
    yield request.param
    _core.use_isa(before)
