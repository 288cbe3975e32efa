import json
import shutil

import pytest
from helpers import DATA

import kelpy

WORD_SPACE = {"type": "wordspace", "matrixPath": str(DATA / "wordspace.txt")}
LEARNER = {
    "algorithm": "oneVsAll",
    "baseAlgorithm": {
        "kernel": {
            "kernelType": "linearComb",
            "kernelCache": {"cacheType": "fixIndex"},
            "weights": [1, 0.5],
            "toCombine": [
                {
                    "kernelType": "ptk",
                    "kernelID": 3,
                    "representation": "grct",
                    "lambda": 0.3,
                    "maxSubseqLeng": 5,
                },
                {"kernelType": "norm", "baseKernel": 3, "squaredNormCache": None},
            ],
        }
    },
}


def test_a_learners_spec_as_people_save_it(write, saved, request):
    path, tree = (
        write(saved(json.dumps(LEARNER, indent=2))),
        kelpy.PartialTreeKernel("grct", lam=0.3, max_length=5),
    )
    if "comment" in request.node.name:
        with pytest.raises(kelpy.FormatError, match="line 1: this is not JSON"):
            kelpy.load_kernel(path)
    else:
        assert kelpy.load_kernel(path).to_spec() == (tree + 0.5 * tree.normalized()).to_spec()


def test_numbers_and_flags_may_be_quoted():
    inner = {
        "kernelType": "sstk",
        "kernelID": "3",
        "representation": "0",
        "lambda": "0.3",
        "includeLeaves": "false",
    }
    found = kelpy.load_kernel(
        {"kernelType": "linearComb", "toCombine": [inner, 3.0], "weights": ["1", "2e0"]}
    )
    tree = kelpy.SubSetTreeKernel("0", lam=0.3, include_leaves=False)
    assert found.to_spec() == (tree + 2 * tree).to_spec()


def test_a_smoothed_spec_has_kelps_cut_unless_it_says_otherwise():
    assert kelpy.load_kernel({"kernelType": "sptk"}).max_length == 20
    for no_cut in None, 2147483647:
        assert kelpy.load_kernel({"kernelType": "sptk", "maxSubseqLeng": no_cut}).max_length is None


def test_a_smoothed_spec_has_what_kelp_needs():
    spec = kelpy.SmoothedPartialTreeKernel("lct").to_spec()
    assert spec["maxSubseqLeng"] == 2147483647
    assert spec["nodeSimilarity"] == {"type": "exactMatching", "ignorePosOnLexicals": False}


def similarity_from(**keys):
    spec = {"kernelType": "sptk", "nodeSimilarity": {"wordspace": WORD_SPACE, **keys}}
    return kelpy.load_kernel(spec).similarity


def test_a_lexical_similarity_as_kelp_writes_it():
    keys = {"type": "lexical_similarity", "enrichmentName": "LEXICAL_ENRICHMENT", "allowDifferentPOS": True}
    found = similarity_from(**keys, kernel=None)
    assert (type(found), found.same_pos) == (kelpy.LexicalSimilarity, False)
    with pytest.raises(ValueError, match="no key 'kernel'"):
        similarity_from(**keys, kernel={"kernelType": "rbf"})


@pytest.mark.parametrize("operator", ["sum", "product", "dilation"])
def test_kelps_compositional_types_are_read_and_written(operator):
    keys = {
        "type": f"CompositionalNodeSimilarity{operator.title()}",
        "posRestriction": False,
        "syntacticRestriction": True,
    }
    without_effect = {
        "allowDifferentPOS": True,
        "ignorePosInLemmaMatches": True,
        "enrichmentName": "COMP",
        "representationToBeEnriched": None,
        "kernel": None,
    }
    found = similarity_from(**keys, **without_effect)
    assert (found.operator, found.smooth_words) == (operator, False)
    assert (found.same_pos, found.same_relation) == (False, True)
    assert found.to_spec() == keys | {"wordspace": WORD_SPACE}
    assert found.set_params(smooth_words=True).to_spec()["type"] == "compositional"


def test_a_word_space_is_found_beside_the_spec_and_then_in_the_working_folder(write, tmp_path, monkeypatch):
    similarity = {
        "type": "lexical_similarity",
        "allowDifferentPOS": True,
        "wordspace": {"matrixPath": "w.txt"},
    }
    path = write(json.dumps({"kernelType": "sptk", "nodeSimilarity": similarity}), "specs/k.json")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kelpy.FormatError, match=r"no file 'w\.txt'"):
        kelpy.load_kernel(path)
    shutil.copy(DATA / "wordspace.txt", "w.txt")
    assert len(kelpy.load_kernel(path).similarity.vectors) == 12
    write("a 1 2\n", "specs/w.txt")
    again = kelpy.load_kernel(kelpy.load_kernel(path).to_spec()).similarity
    assert (again.vectors.words, again.same_pos) == (("a",), False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"kernelType": "ptk",\n"lamda": 1}', "line 2: .*did you mean 'lambda'"),
        ('{"kernelType": "pkt"}', "did you mean 'ptk'"),
        ('{"kernelType": "ptk", "mu": 2}', "mu must be"),
        ('{"kernelType": "ptk", "mu": 1, "mu": 0.5}', "comes twice"),
        ('{"kernelType": "norm"}', "needs the key 'baseKernel'"),
        ('{"kernelType": "norm", "baseKernel": 4}', "no earlier kernel"),
        ('{"kernelType": "ptk", "kelpySpecVersion": 2}', "newer kelpy"),
        ('{"kernelType": "ptk",\n"mu" 1}', "line 2: this is not JSON"),
        ("[]", "no 'kernelType'"),
        pytest.param("[" * 100_000, "limit of 100", id="deep"),
    ],
)
def test_a_bad_spec_names_the_cause(write, text, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        kelpy.load_kernel(write(text))
