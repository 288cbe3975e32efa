"""The smoothed kernel's similarities, and the trees that come from dependency parses."""

import itertools
import os
import signal
import threading
import tracemalloc
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import samples
from catalogue import CASES
from helpers import assert_close

import kelpy
from kelpy.kernels.trees.smoothed import contextual, function_scores, tables, vector_scores
from kelpy.kernels.trees.smoothed import encoding as smoothing

PARSE = [
    ("Cats", "cat", "NOUN", "NNS", 2, "nsubj"),
    ("chase", "chase", "VERB", "VBP", 0, "root"),
    ("Jerry", "Jerry", "PROPN", "_", 2, "obj"),
    (".", ".", "PUNCT", ".", 2, "punct"),
]
SHAPES = {
    "grct": "(SYNT##root (SYNT##nsubj (POS##NNS LEX##cat::n)) (POS##VBP LEX##chase::v)"
    " (SYNT##obj (POS##PROPN LEX##jerry::n)))",
    "lct": "(LEX##chase::v (LEX##cat::n POS##NNS SYNT##nsubj) (LEX##jerry::n POS##PROPN SYNT##obj)"
    " POS##VBP SYNT##root)",
    "loct": "(LEX##chase::v LEX##cat::n LEX##jerry::n)",
    "cgrct": "(COMP##root<*::*,chase::v> (COMP##nsubj<chase::v,cat::n> (POS##NNS LEX##cat::n))"
    " (POS##VBP LEX##chase::v) (COMP##obj<chase::v,jerry::n> (POS##PROPN LEX##jerry::n)))",
    "clct": "(COMP##root<*::*,chase::v> (COMP##nsubj<chase::v,cat::n> POS##NNS SYNT##nsubj LEX##cat::n)"
    " (COMP##obj<chase::v,jerry::n> POS##PROPN SYNT##obj LEX##jerry::n) POS##VBP SYNT##root LEX##chase::v)",
}


def conllu(tokens):
    lines = (
        f"{k}\t{f}\t{w}\t{u}\t{x}\t_\t{h}\t{r}\t_\t_\n" for k, (f, w, u, x, h, r) in enumerate(tokens, 1)
    )
    return "".join(lines) + "\n"


def test_the_five_shapes(write):
    [example] = kelpy.read(write(conllu(PARSE)))
    assert {shape: str(example[shape]) for shape in SHAPES} == SHAPES
    assert example["tokens"] == (
        ("Cats", "cat", "NNS"),
        ("chase", "chase", "VBP"),
        ("Jerry", "jerry", "PROPN"),
    )
    [kept] = kelpy.read(write(conllu(PARSE)), keep_punctuation=True, lowercase=False)
    assert str(kept["loct"]) == "(LEX##chase::v LEX##cat::n LEX##Jerry::n LEX##.::punct)"


def test_a_spacy_parse_gives_the_same_example(write):
    words = [
        SimpleNamespace(i=7 + k, text=f, lemma_=w, pos_=u, tag_=x.strip("_"), dep_=r if h else "ROOT")
        for k, (f, w, u, x, h, r) in enumerate(PARSE)
    ]
    for word in words:
        word.head = words[1]
    assert kelpy.from_spacy(words) == kelpy.read(write(conllu(PARSE)))[0]
    with pytest.raises(TypeError, match="spaCy"):
        kelpy.from_spacy("Cats chase Jerry.")


@pytest.mark.parametrize(
    ("heads_and_tags", "tree"),
    [
        ([(0, "VERB"), (1, "PUNCT"), (2, "NOUN")], "(LEX##w::v LEX##w::n)"),
        ([(0, "PUNCT"), (1, "NOUN"), (1, "DET")], "(ROOT LEX##w::n LEX##w::det)"),
        ([(0, "PUNCT")], "(ROOT)"),
    ],
)
def test_punctuation_is_dropped_without_losing_words(write, heads_and_tags, tree):
    [example] = kelpy.read(write(conllu([("w", "_", tag, "_", head, "dep") for head, tag in heads_and_tags])))
    assert str(example["loct"]) == tree


@pytest.mark.parametrize(("heads", "cause"), [([0, 3, 2], "cycle"), ([0, 9], "does not exist")])
def test_bad_heads_name_the_sentence(write, heads, cause):
    text = "# sent_id = doc-7\n" + conllu([("w", "w", "X", "_", head, "dep") for head in heads])
    with pytest.raises(kelpy.FormatError, match=rf"line \d: in sentence doc-7, .*{cause}"):
        kelpy.read(write(text))


def test_a_function_is_called_once_for_each_pair_of_labels(rng, shrink_tiles):
    calls = Counter()

    def similarity(a, b):
        calls[frozenset([a, b])] += 1
        return 0.5

    shrink_tiles(5)
    X = samples.many(samples.penn_tree, rng, 30)
    kelpy.SmoothedPartialTreeKernel(similarity=similarity).normalized().gram(X[:12], X[12:], n_jobs=2)
    assert calls == dict.fromkeys(map(frozenset, itertools.combinations([*samples.LEMMAS, "NP"], 2)), 1)


def test_an_index_remembers_answers_but_only_so_many(monkeypatch):
    n_calls = 0

    def similarity(a, b):
        nonlocal n_calls
        n_calls += 1
        return 1 / (int(a) + int(b))

    monkeypatch.setattr(function_scores, "MOST_REMEMBERED", 250)
    words = np.arange(1, 101)
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=similarity, lam=1, mu=1, threshold=0)
    index = kernel.index([f"({word})" for word in words])
    index.gram(["(500)"])
    index.gram(["(500)"])
    assert n_calls == len(words)
    tracemalloc.start()
    for query in range(200, 300):
        assert_close(index.gram([f"({query})"])[0], 1 / (query + words))
    in_numpy = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
    arrays = tracemalloc.take_snapshot().filter_traces([in_numpy])
    tracemalloc.stop()
    assert sum(trace.size for trace in arrays.traces) < 8 * 100 * len(words) / 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_is_forked_while_the_function_runs():
    busy, forked = threading.Event(), threading.Event()

    def similarity(a, b):
        if "slow" in (a, b):
            busy.set()
            forked.wait()
        return 0.5

    index = kelpy.SmoothedPartialTreeKernel(similarity=similarity, lam=1, mu=1).index(["(a)"])
    thread = threading.Thread(target=index.gram, args=[["(slow)"]])
    thread.start()
    busy.wait()
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(10)
            os._exit(0 if index.gram(["(a)", "(b)"]).tolist() == [[1], [0.5]] else 1)
        finally:
            os._exit(2)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("value", [np.nan, np.inf, None, "1"])
def test_a_function_that_gives_no_number_is_named_with_its_labels(value):
    with pytest.raises(ValueError, match="similarity of 'a' and 'b'"):
        kelpy.SmoothedPartialTreeKernel(similarity=lambda a, b: value).gram(["(a)", "(b)"])


def test_a_similarity_at_the_threshold_counts():
    for threshold, expected in (0.5, 0.5), (0.51, 0):
        kernel = kelpy.SmoothedPartialTreeKernel(
            similarity=lambda a, b: 0.5, lam=1, mu=1, threshold=threshold
        )
        assert kernel.gram(["(a)"], ["(b)"])[0, 0] == kernel.value("(a)", "(b)") == expected


def test_words_without_vectors_bring_a_warning():
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(samples.VECTORS))
    with pytest.warns(UserWarning, match="only 0 of the data's 3 words have a vector"):
        kernel.gram(["(S Katze Hund)", "(S rennt)"])


@pytest.mark.parametrize("name", ["lexical", "composed-sum", "smoothed-function"])
def test_a_table_over_the_bound_is_split(name, rng, monkeypatch):
    case = CASES[name]
    X = samples.many(case.sample, rng, 12)
    expected = case.kernel.gram(X)
    monkeypatch.setattr(smoothing, "MOST_SIMILARITIES", 6)
    assert_close(case.kernel.gram(X), expected)


SMOOTHED = [name for name, case in CASES.items() if isinstance(case.kernel, kelpy.SmoothedPartialTreeKernel)]


@pytest.mark.parametrize("name", [name for name in SMOOTHED if not name.startswith("contextual")])
def test_one_table_for_all_the_tiles(name, rng, monkeypatch, shrink_tiles):
    case = CASES[name]
    X = samples.many(case.sample, rng, 12)
    expected = np.array([[case.definition(x, y) for y in X] for x in X])
    shrink_tiles(5)
    monkeypatch.setattr(smoothing, "LEAST_SHARED_LOAD", 0)
    monkeypatch.setattr(tables, "PATCH", 2)
    with monkeypatch.context() as only_shared:
        only_shared.delattr(smoothing, "tile_table")
        gram = case.kernel.gram(X, n_jobs=3)
        assert gram.tobytes() == case.kernel.gram(X, n_jobs=1).tobytes()
    assert_close(gram, expected)
    assert_close(case.kernel.gram(X[2:], X[:2]), expected[2:, :2])
    assert_close(case.kernel.index(X[3:]).gram(X[:5]), expected[:5, 3:])


@pytest.mark.parametrize("name", SMOOTHED)
def test_pairs_with_many_words_take_a_table(name, rng, monkeypatch):
    case = CASES[name]
    X = samples.many(case.sample, rng, 12)
    for scores in function_scores.FunctionScores, vector_scores.VectorScores, contextual.ContextualScores:
        monkeypatch.setattr(scores, "most_paired", 4)
    assert_close(case.kernel.paired(X[:6], X[6:]), list(map(case.definition, X[:6], X[6:])))


def test_the_words_of_a_collection():
    assert kelpy.words_of([SHAPES["clct"], "(S (N Dogs))"]) == {"cat::n", "chase::v", "jerry::n", "Dogs"}
