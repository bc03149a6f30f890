"""Runs SuperKMeans for `libraries.py`, in a Python for which it has a wheel.

It reads the rows and the options, and then fits once for each further byte of its input.
"""

import os
import pickle
import sys

from superkmeans import SuperKMeans

if __name__ == "__main__":
    requests, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # it prints warnings
    X, k, options = pickle.load(requests)
    result = None
    while True:
        pickle.dump(result, results)
        results.flush()
        if not requests.read(1):
            break
        model = SuperKMeans(k, X.shape[1], **options)
        centers = model.train(X)
        model.assign_training_points(X, centers)
        result = centers, len(model.iteration_stats)
