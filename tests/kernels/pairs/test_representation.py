"""A pair or a set as one part of an example."""

import copy

import pandas as pd
import plain
import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy
from kelpy.storage.fingerprint import fingerprint

# How release 1, which had no such parameter, began the fingerprint of each kernel over LinearKernel().
FINGERPRINTS = {
    "preference": "4aa869cfcd7b7cc3",
    "uncrossed-sum": "9a44f14309ecac0e",
    "uncrossed-product": "3a48bec6ec1529aa",
    "pairwise-sum": "d4c688a78fa577d5",
    "pairwise-product": "5e4d5d84deb886b4",
    "alignment": "550c8a90b2a3ebc7",
    "set": "9d85370053ae947c",
}


@pytest.fixture(params=FINGERPRINTS)
def case(request):
    return CASES[request.param]


def on_part(case, name):
    return copy.deepcopy(case.kernel).set_params(representation=name)


def with_two_parts(case, rng, n):
    return [{"other": case.sample(rng), "wanted": case.sample(rng)} for _ in range(n)]


def definition_on_part(case):
    return lambda x, y: case.definition(x["wanted"], y["wanted"])


def test_the_named_part_is_compared(case, rng):
    kernel = on_part(case, "wanted")
    X = with_two_parts(case, rng, 6)
    Y = with_two_parts(case, rng, 6)
    expected = plain.gram(definition_on_part(case), X, Y)
    assert_close(kernel.gram(X, Y), expected)
    assert_close(kernel.index(Y).gram(X), expected)
    assert_close(kernel.paired(X, Y), expected.diagonal())
    assert_close(kernel.gram(pd.DataFrame(X), pd.DataFrame(Y)), expected)


def test_the_only_such_part_needs_no_name(case, rng):
    X = [{"tree": samples.tree(rng), "wanted": case.sample(rng)} for _ in range(6)]
    assert_close(case.kernel.gram(X), plain.gram(definition_on_part(case), X))


def test_a_missing_or_unclear_part_is_refused(case, rng):
    X = with_two_parts(case, rng, 2)
    with pytest.raises(ValueError, match=r"sample 0: it has several .*'other', 'wanted'"):
        case.kernel.gram(X)
    with pytest.raises(ValueError, match=r"sample 0: there is no representation 'wantd'.*'wanted'"):
        on_part(case, "wantd").gram(X)


def test_the_members_have_a_representation_of_their_own(rng):
    kernel = kelpy.PreferenceKernel(kelpy.LinearKernel("bow"), representation="wanted")
    X = [{"wanted": (samples.example(rng), samples.example(rng))} for _ in range(5)]
    on_pairs = plain.on_pairs(lambda x, y: plain.linear(x["bow"], y["bow"]), lambda a, b, c, d: a + b - c - d)
    assert_close(kernel.gram(X), plain.gram(on_pairs, [example["wanted"] for example in X]))


def test_a_spec_has_the_name_only_if_there_is_one(case, rng):
    assert "representation" not in case.kernel.to_spec()
    spec = on_part(case, "wanted").to_spec()
    assert spec == case.kernel.to_spec() | {"representation": "wanted"}
    X = with_two_parts(case, rng, 5)
    assert_close(kelpy.load_kernel(spec).gram(X), plain.gram(definition_on_part(case), X))


def test_a_saved_model_keeps_the_name(case, rng, tmp_path):
    kernel = on_part(case, "wanted") + 1
    kelpy.LatentSemanticKernel(kernel, n_components=1).fit(with_two_parts(case, rng, 5)).save(tmp_path / "m")
    assert kelpy.LatentSemanticKernel.load(tmp_path / "m").base.base.representation == "wanted"


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_only_a_name_changes_the_fingerprint(name):
    cls = type(CASES[name].kernel)
    unnamed, first, second = (
        fingerprint([cls(kelpy.LinearKernel(), representation=part)]) for part in (None, "a", "b")
    )
    assert unnamed.startswith(FINGERPRINTS[name])
    assert len({unnamed, first, second}) == 3
