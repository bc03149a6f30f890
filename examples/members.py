"""From a table of customers, with a category and missing values, to a page about them."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import kmeansx
from kmeansx import plot

members = pd.read_csv(Path(__file__).parent / "data/members.csv", parse_dates=["joined"])
prepare = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income", "visits", "basket"]),
    (OneHotEncoder(), ["plan"]),
)
choice = kmeansx.choose_k(prepare.fit_transform(members), random_state=0)
pipeline = make_pipeline(prepare, choice.model_for(choice.elbow_k).reorder("size"))

found = kmeansx.describe(pipeline, members)
print(found)

_, (left, right) = plt.subplots(
    1, 2, figsize=(12, 4), width_ratios=[3, 2], layout="constrained"
)
plot.profiles(pipeline, members, columns=["age", "income", "visits", "basket", "plan"], ax=left)
plot.clusters(pipeline, members, columns=["age", "basket"], ax=right)

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
folder.mkdir(parents=True, exist_ok=True)
found.to_html(folder / "members.html", title="Our members")
plt.savefig(folder / "members.png", dpi=80)
