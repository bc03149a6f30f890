"""The tutorial's table, which has a category and missing values."""

from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from kmeansx import KMeans

PATH = Path(__file__).parents[2] / "examples/data/members.csv"
MEMBERS = pd.read_csv(PATH, parse_dates=["joined"])
NUMBERS = ["age", "income", "visits", "basket"]


def members_pipeline():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), ["plan"]))
    return make_pipeline(columns, KMeans(3, random_state=0))
