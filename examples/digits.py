"""Handwritten digits: ten centers as pictures, found without the labels."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import kmeansx
from kmeansx import plot

X, digits = load_digits(return_X_y=True)
model = kmeansx.KMeans(10, refine=True, random_state=0).fit(X)
matches = sum(np.bincount(digits[model.labels_ == cluster]).max() for cluster in range(10))
print(f"{matches / len(X):.0%} of the images show the most common digit of their cluster")

_, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
plot.center_images(model, (8, 8), ax=left)
plot.against_classes(model.labels_, digits, ax=right)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "digits.png", dpi=80)
