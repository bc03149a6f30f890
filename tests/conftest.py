import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "quick", max_examples=50, derandomize=True, deadline=None, database=None
)
settings.load_profile("quick")
