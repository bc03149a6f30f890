"""Draw the first table of performance.md: python docs/images/draw_speed.py"""

from pathlib import Path

import matplotlib.pyplot as plt

FOLDER = Path(__file__).resolve().parent

table = (FOLDER.parent / "performance.md").read_text().split("\n| Data |")[1]
lines = table.split("\n| **Geometric")[0].splitlines()[2:]
rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in reversed(lines)]
names = [f"{row[0]}, k = {row[2]}" for row in rows]

figure, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
titles = {5: "25 iterations: times the fastest peer", 8: "Default fit: times scikit-learn"}
for ax, (column, title) in zip(axes, titles.items(), strict=True):
    bars = ax.barh(names, [float(row[column].rstrip("x")) for row in rows], color="#0072b2")
    ax.bar_label(bars, fmt="%.1fx", padding=3)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xlabel=title)
    ax.margins(x=0.12)
    ax.spines[["top", "right"]].set_visible(False)
figure.savefig(FOLDER / "speed.png", dpi=90)
