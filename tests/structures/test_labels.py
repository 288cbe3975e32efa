"""A Dataset's labels, and the numbers that nodes and features get."""

import pytest

import kelpy
from kelpy._core.support.vocabulary import Vocabulary


def test_one_long_label_pads_no_other():
    labels = kelpy.Dataset(["A"] * 1001, ["x" * 20_000] + ["y"] * 1000).labels
    assert labels.nbytes < 10_000
    assert labels.tolist() == ["x" * 20_000] + ["y"] * 1000
    assert (labels == "y").sum() == 1000
    assert kelpy.Dataset(["A", "C"], ["x" * 20_000, "y"]).labels.dtype == "U20000"


def test_labels_are_numbered_by_their_values_not_their_addresses(rng):
    shared = [f"w{k}" for k in range(3000)]
    labels = [rng.choice(shared) if rng.random() < 0.7 else f"w{rng.randrange(3000)}" for _ in range(20_000)]
    expected = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    numbers, starts = Vocabulary().add_all([labels[:7], (), labels[7:]])
    assert numbers.tolist() == [expected[label] for label in labels]
    assert starts.tolist() == [0, 7, 7, len(labels)]


@pytest.mark.parametrize("last", [{"b": 3.0, "1": 0.5}, {"b": 3, "1": 0.5}, {"b": 3.0, 1: 0.5}])
def test_named_vectors_of_any_types_agree(last):
    gram = kelpy.LinearKernel().gram([{"1": 2.0, "a": 7.0}, {}, last], [{"b": 5.0, "1": 4.0}])
    assert gram.tolist() == [[8], [0], [17]]
