"""--size-min and --size-max."""

import pytest

from tests.command.common import run, summary


@pytest.mark.parametrize("limit", ["30", "0.25", "25%", "1/4", "30,25%,1/4,0.25"])
@pytest.mark.parametrize("end", ["min", "max"])
def test_limits_hold_in_fit_and_predict(end, limit):
    assert (
        summary(f"fit in.csv -k 4 --scale --size-{end} {limit} --model m.npz")["sizes"]
        == [30] * 4
    )
    assert summary("predict m.npz in.csv")["sizes"] == [30] * 4


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--size-max 20", 1, "--size-max leaves room for 4 clusters x 20 = 80 rows"),
        ("--size-max 40,50", 1, "--size-max has 2 limits, but there are 4 clusters"),
        ("--size-min 9 --refine", 1, "--refine does not work with --size-min or --size-max"),
        ("--size-max 1,200", 2, "1,200 could be one number or a list"),
        ("--size-max 0,25", 2, "0,25 could be one number or a list"),
        *(
            (f"--size-max={bad}", 2, "neither a number of rows")
            for bad in ("2.5", "-1", "1/0", "x")
        ),
    ],
)
def test_refusals(options, code, message):
    assert message in run(f"fit in.csv -k 4 {options}", code=code).stderr
