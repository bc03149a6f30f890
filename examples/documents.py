"""Documents by topic: TF-IDF rows, clustered by the angle between them."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.feature_extraction.text import TfidfVectorizer

import kmeansx
from kmeansx import plot

documents = [
    "Knead the dough, then bake the bread in a hot oven",
    "Bread needs flour, water, salt and a hot oven",
    "Mix flour and butter into a dough and bake it",
    "Let the bread dough rise before it goes in the oven",
    "The striker scored a late goal to win the match",
    "The team lost the match by a single goal",
    "A penalty goal gave the home team the win",
    "The coach praised the team and its striker after the match",
    "The telescope found a planet in orbit around a distant star",
    "The moon follows an orbit around our planet",
    "A small telescope shows the moon and a bright star",
    "Each planet keeps to its orbit as the star pulls on it",
]
vectorizer = TfidfVectorizer(stop_words="english")
X = vectorizer.fit_transform(documents)  # a sparse matrix

model = kmeansx.KMeans(3, metric="cosine", n_init=10, random_state=0).fit(X)
words = vectorizer.get_feature_names_out()
for cluster, center in enumerate(model.cluster_centers_):
    top = sorted(words[center.argsort()[-3:]])
    print(f"Cluster {cluster}, {(model.labels_ == cluster).sum()} documents: {', '.join(top)}")

plot.clusters(model, X)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
plt.savefig(folder / "documents.png", dpi=80)
