import pytest
from threadpoolctl import threadpool_limits

pytest.register_assert_rewrite("tests.estimators.common")


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On small data and a busy machine, scikit-learn's threads only wait for each other."""
    import sklearn.cluster  # noqa: F401  (loads its OpenMP)

    with threadpool_limits(1):
        yield
