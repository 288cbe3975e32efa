"""The trees that a reader builds when they are first used."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import plain_forms
import pytest

import kelpy
from kelpy import Tree
from kelpy._core.parsers import dependency_shapes
from kelpy.storage.content import freeze


@pytest.mark.parametrize("keep_punctuation", [False, True])
def test_dependency_shapes_are_the_plain_ones(write, rng, keep_punctuation):
    sentences = []
    for _ in range(100):
        order = rng.sample(range(1, (n := rng.randint(1, 9)) + 1), n)
        heads = {own: rng.choice([0, *order[:place] * 4]) for place, own in enumerate(order)}
        tags = [rng.choice(["NOUN", "DET", "PUNCT"]) for _ in order]
        sentences.append(
            [
                SimpleNamespace(id=k, lemma=f"w{k}", upos=tag, xpos=f"T{k}", deprel=f"r{k}", head=heads[k])
                for k, tag in enumerate(tags, 1)
            ]
        )
    line = "{id}\tx\t{lemma}\t{upos}\t{xpos}\t_\t{head}\t{deprel}\t_\t_\n"
    path = write("".join(line.format(**vars(word)) for words in sentences for word in words))
    for example, words in zip(kelpy.read(path, keep_punctuation=keep_punctuation), sentences, strict=True):
        for name, expected in plain_forms.dependency_shapes(words, keep_punctuation).items():
            assert example[name].n_nodes == expected.n_nodes
            assert example[name] == expected


@pytest.mark.parametrize(("role", "heads"), [((), [-1]), ((1,) * 6, [1]), ((1,) * 6, [0]), ((1,) * 6, [])])
def test_what_is_no_parse_is_refused(role, heads):
    with pytest.raises(ValueError, match="head"):
        dependency_shapes.Parse(["a"], [role], heads)


def test_depth_costs_no_recursion(write):
    depth = 20_000
    chain = "".join(f"{k + 1}\ta\ta\tX\tX\t_\t{k}\tr\t_\t_\n" for k in range(depth))
    expected = "(LEX##a::x " * (depth - 1) + "LEX##a::x" + ")" * (depth - 1)
    assert str(kelpy.read(write(chain))[0]["loct"]) == expected
    assert str(kelpy.read(write(f"a |BT:t| {expected} |ET|"))[0]["t"]) == expected


@pytest.mark.parametrize(
    "look",
    [
        hash,
        str,
        repr,
        pickle.dumps,
        copy.deepcopy,
        lambda tree: (tree.label, tree.n_nodes),
        lambda tree: tree.children,
        lambda tree: list(tree.subtrees()),
        lambda tree: str(Tree("top", [tree])),
        lambda tree: freeze(tree, repr),
        lambda tree: kelpy.SubSetTreeKernel(lam=0.3).value(tree, tree),
    ],
)
@pytest.mark.parametrize(
    "text", ["a |BT:lct| (LEX##go::v POS##VB SYNT##root) |ET|", "1\tGo\tgo\tVB\tO\t0\troot"]
)
def test_a_deferred_tree_is_like_any_other_at_first_look(write, text, look):
    eager = Tree.parse("(LEX##go::v POS##VB SYNT##root)")
    assert look(kelpy.read(write(text))[0]["lct"]) == look(eager)


def test_threads_may_build_the_same_trees(write, rng):
    trees = [plain_forms.random_tree(rng, [f"w{k}" for k in range(5000)]) for _ in range(400)]
    data = kelpy.read(write("".join(f"a |BT:t| {tree} |ET|\n" for tree in trees))).column("t")
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(lambda step: list(data)[::step] == trees[::step], [1, -1, 1, -1]))
    finally:
        sys.setswitchinterval(interval)
