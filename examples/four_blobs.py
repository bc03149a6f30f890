"""Four blobs: their centers, the region of each, and how well the rows fit."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.datasets import make_blobs

import kmeansx
from kmeansx import plot

X, _ = make_blobs(300, centers=4, cluster_std=0.6, random_state=0)
model = kmeansx.KMeans(4, random_state=0).fit(X)
print("Centers:", model.cluster_centers_.round(2).tolist())
print(f"Silhouette: {kmeansx.silhouette_score(X, model.labels_):.2f}")

_, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
plot.clusters(model, X, ax=left, feature_names=["x", "y"])
plot.regions(model, X, ax=middle, feature_names=["x", "y"])
plot.silhouettes(model, X, ax=right)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "four_blobs.png", dpi=80)
