"""Ten body weights on one axis: how many groups are there, and where do they part?"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import kmeansx
from kmeansx import plot

weights = np.array([11, 19, 22, 25, 26, 67, 68, 72, 73, 74])
X = weights.reshape(-1, 1)  # a row for each person, and one column

choice = kmeansx.choose_k(X, random_state=0)
model = choice.model
print(f"{choice.best_k} groups")
for cluster in model.cluster_centers_[:, 0].argsort():
    members = weights[model.labels_ == cluster]
    print(f"Around {model.cluster_centers_[cluster, 0]:.1f} kg: {members.tolist()}")

plot.regions(model, X, feature_names=["body weight (kg)"])

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "body_weights.png", dpi=80)
