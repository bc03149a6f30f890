"""scikit-learn's checks of an estimator."""

import pytest
from sklearn.base import is_clusterer
from sklearn.utils import estimator_checks, get_tags

from tests.estimators.common import ESTIMATORS, each_estimator

# scikit-learn's own three fail these too.
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{form}_data": "repeated rows change the random draws"
    for form in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@estimator_checks.parametrize_with_checks(
    [Estimator(2, n_init=2, max_iter=5) for Estimator in ESTIMATORS],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@each_estimator
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_checks_of_names_and_output(Estimator, check):
    getattr(estimator_checks, check)(Estimator.__name__, Estimator(2, max_iter=5))


@each_estimator
def test_tags(Estimator):
    tags = get_tags(Estimator())
    assert is_clusterer(Estimator())
    assert tags.input_tags.sparse
    assert tags.transformer_tags.preserves_dtype == ["float64", "float32"]
