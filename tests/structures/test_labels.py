"""A Dataset's labels, and the numbers that nodes and features get."""

import kelpy


def test_one_long_label_pads_no_other():
    labels = kelpy.Dataset(["A"] * 1001, ["x" * 20_000] + ["y"] * 1000).labels
    assert labels.nbytes < 10_000
    assert labels.tolist() == ["x" * 20_000] + ["y"] * 1000
    assert (labels == "y").sum() == 1000
    assert kelpy.Dataset(["A", "C"], ["x" * 20_000, "y"]).labels.dtype == "U20000"
