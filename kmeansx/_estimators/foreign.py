"""Any k-means model that a user may pass: ours, scikit-learn's, or the end of a pipeline."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from kmeansx._model.model import Model


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """The transformers that rows go through in `predict`, and the estimator after them."""
    *leading, estimator = all_steps(model)
    return [step for step in leading if hasattr(step, "transform")], estimator


def all_steps(model: Any) -> list[Any]:
    if not isinstance(model, Pipeline):
        return [model]
    return [inner for _, step in model.steps for inner in all_steps(step)]


def model_of(fitted: Any) -> Model:
    if isinstance(fitted, Model):
        return fitted
    _, estimator = split_pipeline(fitted)
    if isinstance(estimator, BaseEstimator):
        check_is_fitted(estimator)
    if not hasattr(estimator, "cluster_centers_"):
        raise TypeError(
            "The model must be a fitted k-means model, such as KMeans(3).fit(X) or "
            "choose_k(X).model, or a Pipeline that ends in one, not "
            f"{type(estimator).__name__}."
        )
    metric = getattr(estimator, "metric", "euclidean")
    return Model.of(estimator.cluster_centers_, metric, vars(estimator))
