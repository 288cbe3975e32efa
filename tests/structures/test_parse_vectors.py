"""`kelpy.with_vectors`: each token's row must reach its word in all five trees."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import kelpy
from kelpy import Tree
from kelpy.structures.tree import vectors_of

SHAPES = ["grct", "lct", "loct", "cgrct", "clct"]
OWLS = (
    "# label = birds\n1\tOwls\towl\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\thunt\thunt\tVERB\t_\t_\t0\troot\t_\t_\n\n"
)


def parse(lemmas, heads, is_punctuation):
    tokens = [
        SimpleNamespace(i=i, text=lemma, lemma_=lemma, pos_="PUNCT" if odd else "NOUN", tag_="N", dep_="dep")
        for i, (lemma, odd) in enumerate(zip(lemmas, is_punctuation, strict=True))
    ]
    for token, head in zip(tokens, heads, strict=True):
        token.head = tokens[head]
    return kelpy.from_spacy(tokens)


def test_rows_follow_equal_words_through_crossing_dependencies(rng):
    for _ in range(150):
        n = rng.randint(0, 7)
        order = rng.sample(range(n), n)
        heads = [rng.choice(order[: order.index(place) + 1]) for place in range(n)]  # a root is its own
        is_punctuation = [rng.random() < 0.2 for _ in range(n)]
        numbered = parse(list(map(str, range(n))), heads, is_punctuation)
        alike = pickle.loads(pickle.dumps(parse(["w"] * n, heads, is_punctuation)))
        [example] = kelpy.with_vectors([alike], [[[int(form)] for form, _, _ in numbered["tokens"]]])
        for shape in SHAPES:
            matrix, rows = vectors_of(example[shape]).matrix, vectors_of(example[shape]).rows
            found = [None if row < 0 else f"LEX##{matrix[row, 0]:.0f}::n" for row in rows]
            labels = [node.label for node in numbered[shape].subtrees()]
            assert found == [label if label.startswith("LEX##") else None for label in labels]
            assert str(example[shape]) == str(alike[shape])


def test_a_dataset_keeps_all_else_and_its_trees_share_the_vectors(write):
    parses = kelpy.read(write(OWLS * 2, "owls.conllu"))
    examples = kelpy.with_vectors(parses, (np.eye(2) for _ in parses))
    assert (examples.all_labels, examples.metadata) == (parses.all_labels, parses.metadata)
    assert examples[0]["tokens"] == parses[0]["tokens"]
    assert vectors_of(parses[0]["lct"]) is None
    for example in examples[0], pickle.loads(pickle.dumps(examples[0])):
        assert len({id(vectors_of(example[shape]).matrix) for shape in SHAPES}) == 1


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([], "sample 1: .*missing"),
        ([None], "sample 1: .*missing"),
        ([np.eye(3)], "sample 1: .*tokens, 2 in all, but got 3"),
        ([np.ones((2, 3))], "sample 1: .*3 dimensions, but those before it have 2"),
        ([np.full((2, 2), np.nan)], "sample 1: row 0 .*NaN"),
        ([np.eye(2)] * 2, "more matrices than the 2 parses"),
    ],
)
def test_a_wrong_matrix_is_named(others, message, write):
    with pytest.raises(ValueError, match=message):
        kelpy.with_vectors(kelpy.read(write(OWLS * 2, "owls.conllu")), [np.eye(2), *others])


def test_what_is_no_parse_as_read_is_refused(write):
    [owls] = kelpy.read(write(OWLS, "owls.conllu"))
    for sample, cause in [
        (owls["lct"], "tree.with_vectors"),
        (owls | {"tokens": ["Owls", "hunt"]}, "expected a parse"),
        (owls | {"tokens": owls["tokens"][::-1]}, "words of 'grct'"),
        (owls | {"loct": Tree.parse("(LEX##owl::n LEX##hunt::v)")}, "words of 'loct'"),
    ]:
        with pytest.raises(ValueError, match=f"sample 0: .*{cause}"):
            kelpy.with_vectors([sample], [np.eye(2)])
