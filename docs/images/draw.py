"""Draw the pictures in this folder again: python docs/images/draw.py"""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image
from sklearn.datasets import load_sample_image, make_blobs

import kmeansx
from kmeansx import plot

FOLDER = Path(__file__).resolve().parent

for name in "by_hand", "four_blobs", "iris", "digits", "body_weights", "documents":
    sys.argv[1:] = [str(FOLDER)]
    runpy.run_path(str(FOLDER.parents[1] / "examples" / f"{name}.py"))

X, _ = make_blobs(300, centers=4, cluster_std=0.6, random_state=0)
kmeansx.choose_k(X, random_state=0).plot()
plt.savefig(FOLDER / "criteria.png", dpi=80)

pixels = load_sample_image("china.jpg").reshape(-1, 3)
plot.center_images(kmeansx.KMeans(16, random_state=0).fit(pixels))
plt.savefig(FOLDER / "palette.png", dpi=60)

page = (FOLDER.parent / "size-limits.md").read_text()
exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
plt.savefig(FOLDER / "areas.png", dpi=80)

for path in FOLDER.glob("*.png"):  # 256 colors keep the files small
    image = Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(path, optimize=True)
