"""Iris: the elbow, clusters against species, and predicting new flowers."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris

import kmeansx
from kmeansx import plot

iris = load_iris()
choice = kmeansx.choose_k(iris.data, random_state=0)
print(choice)

# Two of the three species touch, so the measurements alone show two groups. Ask for three.
model = kmeansx.KMeans(3, n_init=10, random_state=0).fit(iris.data)
flowers = [[5.0, 3.4, 1.5, 0.2], [5.9, 2.8, 4.3, 1.3], [6.9, 3.1, 5.8, 2.2]]
for flower, cluster in zip(flowers, model.predict(flowers), strict=True):
    species = np.bincount(iris.target[model.labels_ == cluster]).argmax()
    print(f"{flower} is in cluster {cluster}, mostly {iris.target_names[species]}")

_, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
plot.elbow(choice, ax=left)
plot.clusters(model, iris.data, ax=middle)
plot.against_classes(model.labels_, iris.target_names[iris.target], ax=right)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "iris.png", dpi=80)
