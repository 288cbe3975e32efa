"""`relate`."""

import random

import numpy as np
import pandas as pd
import plain_marks
import pytest
import samples

import kelpy
from kelpy import Tree

pytestmark = pytest.mark.filterwarnings("ignore:these trees share words")

TABLE = dict(zip(samples.VECTORS.words, samples.VECTORS.matrix.astype(float), strict=True))


def by_table(x, y, same_pos=True):
    words = [label.removeprefix("LEX##") for label in (x, y)]
    if same_pos and words[0].partition("::")[2] != words[1].partition("::")[2]:
        return 0
    spellings = [(word, plain_marks.lemma(word), plain_marks.lemma(word).lower()) for word in words]
    return plain_marks.cosine(
        *[next((TABLE[s] for s in own if s in TABLE), np.zeros(5)) for own in spellings]
    )


def by_length(x, y):
    return 0.7 * (len(x) == len(y))


def lexical_tree(rng):
    def name(rng):
        return rng.choice([f"LEX##{samples.word(rng)}", samples.word(rng), *"ABCDEF", "POS##N"])

    return samples.tree(rng, 4, name, widths=(0, 1, 1, 2, 2))


def cases(make):
    rng = random.Random(0)
    for _ in range(120):
        options = {"up": rng.randrange(4), "down": rng.randrange(3), "prefix": rng.choice(["REL-", "A"])}
        yield make(rng), make(rng), options | {"ignore": rng.sample(samples.LEMMAS, rng.randrange(3))}


@pytest.mark.parametrize("make", [samples.penn_tree, lexical_tree])
@pytest.mark.parametrize(
    ("similarity", "sigma"),
    [
        (None, lambda x, y: 0),
        (kelpy.ExactSimilarity(ignore_pos=True), lambda x, y: 0),
        (by_length, by_length),
        (kelpy.LexicalSimilarity(samples.VECTORS), by_table),
        (kelpy.LexicalSimilarity(samples.VECTORS, ignore_pos=True), by_table),
        (kelpy.CompositionalSimilarity(samples.VECTORS, same_pos=False), lambda x, y: by_table(x, y, False)),
    ],
)
def test_marks_follow_their_definition(make, similarity, sigma):
    def expected(tree, other, options):
        ours, theirs = plain_marks.words(tree), plain_marks.words(other)
        return plain_marks.mark(tree, other, lambda x, y: sigma(ours[x], theirs[y]) >= 0.3, **options)

    n_changed = 0
    for first, second, options in cases(make):
        pair = kelpy.relate(first, second, similarity=similarity, threshold=0.3, **options)
        assert tuple(pair) == (expected(first, second, options), expected(second, first, options))
        n_changed += pair.first != first
    assert n_changed > 10


def test_equal_vectors_reach_the_default_threshold():
    for row in np.random.default_rng(0).normal(size=(30, 7)):
        similarity = kelpy.LexicalSimilarity(kelpy.WordVectors(["car", "auto"], [row, row]))
        assert kelpy.relate("(N car)", "(N auto)", similarity=similarity).first.label == "REL-N"


def test_only_the_named_tree_of_an_example_is_replaced():
    example = {"Tree": "(N cat)", "other": "(N cat)", "id": 7}
    marked = example | {"Tree": Tree.parse("(REL-N cat)")}
    assert tuple(kelpy.relate(example, pd.Series(example), representation="tree")) == (marked, marked)
    assert example["Tree"] == "(N cat)"
    assert kelpy.relate({"id": "a", "t": "(N cat)"}, "(X cat)").first == {"id": "a", "t": marked["Tree"]}
    with pytest.raises(ValueError, match="several trees"):
        kelpy.relate(example, example)


def test_trees_keep_their_vectors():
    tree = Tree.parse("(COMP##r<a::n,b::n> (POS##N LEX##b::n) LEX##c::n)").with_vectors([[1, 2], [3, 4]])
    marked = kelpy.relate(tree, "(X b)").first
    assert str(marked) == "(REL-COMP##r<a::n,b::n> (REL-POS##N LEX##b::n) LEX##c::n)"
    assert marked.relabel(lambda label: label.removeprefix("REL-")) == tree


def test_deep_and_empty_trees():
    deep = "(a " * 50_000 + "b" + ")" * 50_000
    assert kelpy.relate(deep, "(c b)", up=10**30).first == Tree.parse(deep.replace("a", "REL-a"))
    assert tuple(kelpy.relate("()", "(c b)", similarity=by_length)) == (Tree.parse("()"), Tree.parse("(c b)"))


def test_words_as_inner_nodes_need_down():
    lct = "(LEX##see::v (LEX##cat::n POS##NN SYNT##obj) POS##VB)"
    with pytest.warns(UserWarning, match="pass down=1"):
        kelpy.relate(lct, lct)
    marked = kelpy.relate(lct, "(LEX##see::n POS##NN)", down=1).first
    assert str(marked) == "(LEX##see::v (LEX##cat::n POS##NN SYNT##obj) REL-POS##VB)"


@pytest.mark.parametrize(
    "options",
    [
        {"up": -1},
        {"down": 0.5},
        {"prefix": ""},
        {"ignore": "the"},
        {"ignore": iter(["the"])},
        {"threshold": 0},
        {"similarity": samples.VECTORS},
        {"similarity": lambda x, y: np.nan},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(options))} must be"):
        kelpy.relate("(a b)", "(a c)", **options)


def test_a_marked_composition_is_still_no_word():
    tree = "(COMP##root<*::*,hunt::v> (POS##VB LEX##hunt::v))"
    once = kelpy.relate(tree, tree)
    assert kelpy.words_of([once.first]) == {"hunt::v"}
    assert once.first.with_vectors([[1, 2]]).n_nodes == 3
    twice = kelpy.relate(*once, prefix="WHO-")
    assert str(twice.first) == "(WHO-REL-COMP##root<*::*,hunt::v> (WHO-REL-POS##VB LEX##hunt::v))"


def test_trees_of_words_alone_are_warned_of():
    loct = "(LEX##see::v LEX##cat::n)"
    with pytest.warns(UserWarning, match="nothing to mark"):
        assert kelpy.relate(loct, loct, down=1).first == Tree.parse(loct)
