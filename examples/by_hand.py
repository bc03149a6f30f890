"""K-means by hand on two blobs, and then the same steps from kmeansx."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs

import kmeansx
from kmeansx import plot

X, _ = make_blobs(100, centers=[(0, 0), (5, 3)], random_state=0)
start = np.array([[-1.0, 5.0], [1.0, -3.0]])

centers = start
while True:
    # Assign each row to its nearest center, then move each center to the mean of its rows.
    labels = np.linalg.norm(X[:, None] - centers, axis=2).argmin(axis=1)
    means = np.array([X[labels == cluster].mean(axis=0) for cluster in range(2)])
    if np.array_equal(means, centers):
        break
    centers = means
print("By hand:", centers.round(2).tolist())

model = kmeansx.KMeans(2, init=start)
for step in kmeansx.steps(model, X):
    print(f"Step {step.number}: {step.n_changed} rows changed, inertia {step.inertia:.1f}")
print("kmeansx:", model.cluster_centers_.round(2).tolist())

plot.steps(model, X, feature_names=["x", "y"])

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "by_hand.png", dpi=80)
