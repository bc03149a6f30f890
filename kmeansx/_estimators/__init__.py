"""The scikit-learn estimators: they validate, call the engine, and publish its results.

Pickles name the modules of the estimator classes, so those must not move.
"""
