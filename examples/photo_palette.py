"""Reduce a photo to 64 colors, and time the fit beside scikit-learn's."""

import argparse
import time
from pathlib import Path

import numpy as np
import sklearn.cluster
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

import kmeansx

COLORS = 64

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path, default="output", help="to save in")
parser.add_argument("--photo", help="default: scikit-learn's china.jpg")
args = parser.parse_args()

if args.photo:
    photo = np.asarray(ImageOps.exif_transpose(Image.open(args.photo)).convert("RGB"))
else:
    photo = load_sample_image("china.jpg")
pixels = photo.reshape(-1, 3) / 255


def timed_fit(name, KMeans):
    start = time.perf_counter()
    model = KMeans(COLORS, random_state=0).fit(pixels)
    seconds = time.perf_counter() - start
    print(
        f"{name:<13}{seconds:7.3f} s   inertia {model.inertia_:.2f}"
        f"   {model.n_iter_} iterations"
    )
    return model, seconds


kmeansx.show_config()
print(f"\n{len(pixels):,} pixels to {COLORS} colors")
model, ours = timed_fit("kmeansx", kmeansx.KMeans)
_, theirs = timed_fit("scikit-learn", sklearn.cluster.KMeans)
print(f"kmeansx ran {theirs / ours:.1f}x as fast")

palette = np.round(255 * model.cluster_centers_).astype(np.uint8)
args.folder.mkdir(parents=True, exist_ok=True)
path = args.folder / "photo_palette.png"
Image.fromarray(palette[model.labels_].reshape(photo.shape)).save(path)
print(f"Saved {path}")
