"""Each script in examples/ runs, prints what the tutorial says, and saves a picture."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

plt = pytest.importorskip("matplotlib.pyplot")

EXAMPLES = Path(__file__).parents[2] / "examples"
PRINTED = {
    "body_weights": ["2 groups", "20.6 kg: [11, 19, 22, 25, 26]", "70.8 kg"],
    "by_hand": ["By hand: [[4.98, 3.18], [0.02, 0.1]]", "kmeansx: [[4.98, 3.18], [0.02, 0.1]]"],
    "digits": ["% of the images show"],
    "documents": ["bread, dough, oven", "goal, match, team", "orbit, planet, star"],
    "four_blobs": ["Silhouette: 0.68"],
    "iris": ["best k: 2", "mostly setosa", "mostly versicolor", "mostly virginica"],
    "members": ["3 clusters of 400 rows", "income 71,572 (46,575)"],
    "photo_palette": ["273,280 pixels to 64 colors"],
}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_example(name, tmp_path, monkeypatch, capsys):
    script = str(EXAMPLES / f"{name}.py")
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path)])
    plt.switch_backend("agg")
    runpy.run_path(script, run_name="__main__")
    plt.close("all")
    printed = capsys.readouterr().out
    for fragment in PRINTED[name]:
        assert fragment in printed
    assert np.ptp(plt.imread(tmp_path / f"{name}.png")[..., :3]) > 0.5
