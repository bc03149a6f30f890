"""Draw the table of many clusters in performance.md: python docs/images/draw_fast.py"""

from pathlib import Path

import matplotlib.pyplot as plt

FOLDER = Path(__file__).resolve().parent
SHOWN = "definitions", "word pieces", "DAISY"
COLORS = "#0072b2", "#0072b2", "#d55e00", "#009e73", "#555555"

table = (FOLDER.parent / "performance.md").read_text().split("\n| Set |")[1].split("\n\n")[0]
header, _, *lines = ("| Set |" + table).splitlines()
names = [cell.strip(" `") for cell in header.split("|")[4:-1]]
rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

figure, axes = plt.subplots(1, len(SHOWN), figsize=(10, 3.2), layout="constrained")
for ax, shown in zip(axes, SHOWN, strict=True):
    data, shape, k, *cells = next(row for row in rows if row[0].startswith(shown))
    pairs = (cell.replace("\N{MINUS SIGN}", "-").split(" s, ") for cell in cells)
    points = [(float(seconds), float(excess.rstrip("%"))) for seconds, excess in pairs]
    ax.plot(*zip(*points[:2], strict=True), color=COLORS[0], linewidth=1)
    for name, point, color in zip(names, points, COLORS, strict=True):
        ax.plot(*point, "o", color=color)
        offset, side = ((0, 6), "center") if name == "e-means" else ((6, -3), "left")
        ax.annotate(name, point, offset, textcoords="offset points", ha=side, color=color)
    ax.set(title=f"{shown}, {shape}, k = {k}", xlabel="Seconds", xscale="log")
    ax.title.set_size(10)
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    ax.margins(x=0.3, y=0.15)
    ax.spines[["top", "right"]].set_visible(False)
axes[0].set_ylabel("Inertia above fast's, in %")
figure.savefig(FOLDER / "fast.png", dpi=90)
