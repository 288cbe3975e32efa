"""What `write` takes comes back, from our reader and by KeLP's rules. The rest is refused by name."""

import bz2
import gzip
import io
import lzma
import random
import zipfile

import numpy as np
import plain_klp
import pytest
from helpers import ROOT
from scipy import sparse

import kelpy
from kelpy import Dataset, Graph, Pair, Tree

HOSTILE = [
    *"ab1é😀()|\\:#&%,;<>\"' \t\n\r\0\x1c\x85\xa0\u2028\ufeff\ud800",
    *["::", "##", "&&", "%%", "|E", "|ET|", "|BT", "|bt|", "|BV:x|", "|,|", "|<|", "|>|", ":1", "*x*"],
    *["LEX##", "NOTYPE##", "POS##", "REL-", "COMP##r<", "a::n", "COMP##r<a::n,b::v>"],
]

# Each makes a sample that holds the text, with its labels.
PLACES = {
    "tree": lambda text: ({"t": Tree(text, [text, Tree("x", [text, "y"])])}, ()),
    "sequence": lambda text: ({"s": (text, "x", text)}, ()),
    "graph": lambda text: ({"g": Graph([(0, 1), (2, 0)], [text, "", text], directed=True)}, ()),
    "feature": lambda text: ({"v": {text: 0.1, "x|": -2e-30}}, ()),
    "text": lambda text: ({"s": f"x{text}"}, ()),
    "name": lambda text: ({text: Tree("x")}, ()),
    "label": lambda text: ({"t": Tree("x")}, (text, "size:2.5")),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.klp"


def plain(thing):
    """In the form that `plain_klp` gives."""
    if isinstance(thing, Pair):
        return plain(thing.first), plain(thing.second), plain(thing.representations)
    if isinstance(thing, dict):
        return {name: plain(part) for name, part in thing.items()}
    if isinstance(thing, Tree):
        return thing.label, [plain(child) for child in thing.children]
    if isinstance(thing, Graph):
        return list(thing.node_labels), thing.edges.tolist()
    return list(thing) if isinstance(thing, tuple | np.ndarray) else thing


def assert_held(data, path):
    expected = [(list(labels), plain(sample)) for labels, sample in zip(data.all_labels, data, strict=True)]
    again = kelpy.read(path)
    assert [(list(labels), plain(x)) for labels, x in zip(again.all_labels, again, strict=True)] == expected
    text = path.read_bytes().decode()
    if "NOTYPE##" not in repr(expected):  # which KeLP's own spelling drops
        assert [plain_klp.line(line) for line in text.split("\n")[:-1]] == expected


@pytest.mark.filterwarnings("ignore:.*a space outside ASCII")
@pytest.mark.parametrize("place", PLACES)
def test_hostile_text_comes_back_or_is_refused_by_name(place, path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)  # thousands of them would be slow
    rng = random.Random(place)
    texts = HOSTILE + ["".join(rng.choices([*HOSTILE, *"a" * 20], k=rng.randint(2, 4))) for _ in range(400)]
    refusals = {}
    for text in texts:
        sample, labels = PLACES[place](text)
        if rng.random() < 0.5:
            sample = Pair(sample, Pair(sample, sample), sample)
        data = Dataset([sample, sample], [labels, labels])
        try:
            kelpy.write(data, path)
        except ValueError as error:
            refusals[text] = str(error)
        else:
            assert_held(data, path)
    assert 50 < len(refusals) < len(texts) - 50
    for text, message in refusals.items():
        assert message.startswith("sample 0")
        assert repr(text)[1:-1] in message or repr(f"\"'{text}")[4:-1] in message


@pytest.mark.parametrize(
    "label", ["\\", "a|b", "REL-POS##NN", "##ing", "LEX##a", "COMP##r<1,000::num,b::n>", "10\xa0000", "R&"]
)
@pytest.mark.parametrize("place", ["tree", "sequence", "graph"])
def test_an_awkward_label_that_can_be_held_is(label, place, path):
    data = Dataset([PLACES[place](label)[0]])
    kelpy.write(data, path)
    assert_held(data, path)


@pytest.mark.parametrize("name", ["examples.klp", "pairs.klp"])
def test_a_file_survives_being_rewritten(name, path):
    data = kelpy.read(ROOT / "tests/data" / name)
    kelpy.write(data, path)
    assert_held(data, path)


def test_labels_and_targets_are_kept(path):
    kelpy.write(Dataset([[1.0], [2.0], [1 / 3]], [("a", "size:0.1"), -2.5e-7, ("#",)]), path)
    again = kelpy.read(path)
    assert again.all_labels == [("a", "size:0.1"), ("-2.5e-07",), ("#",)]
    assert again[:2].targets.tolist() == [0.1, -2.5e-7]
    assert again[2]["0"].tolist() == [1 / 3]


RINGS = [Graph([(0, 1), (1, 2), (2, 0), (2, 2)], "CCO"), Graph([(0, 1)], "COC"), Graph([], n_nodes=2)]


@pytest.mark.parametrize(
    ("kernel", "samples"),
    [
        (kelpy.SubSetTreeKernel(), ["(a b c)", "(a (b c) c)", "(a)"]),
        (kelpy.SequenceKernel(), ["GATTACA", "TAG", ["GA", "T", 1], [], ["(", "("]]),
        (kelpy.WeisfeilerLehmanKernel(), RINGS),
        (kelpy.ShortestPathKernel(), RINGS),
        (kelpy.LinearKernel(), np.array([[1, 2], [0, 3]])),
        (kelpy.LinearKernel(), sparse.csr_matrix([[1, 0, 2.5], [0, 0, 0], [0, 1, 1]])),
        (kelpy.LinearKernel(), [{1: 2, "b": True}, {"1": np.float32(0.1)}, {}]),
        (kelpy.LinearKernel("n"), [{"n": 2, "id": "a"}, {"n": 0.5, "id": ""}]),
        (kelpy.PreferenceKernel(kelpy.SubTreeKernel()), [("(a b)", "(a c)"), [Tree("a", ["c"]), "(d b)"]]),
    ],
)
def test_plain_samples_keep_their_values(kernel, samples, path):
    kelpy.write(samples, path)
    np.testing.assert_allclose(kernel.gram(kelpy.read(path)), kernel.gram(samples), rtol=1e-14)


def test_deep_and_empty_trees_and_no_samples(path):
    trees = [Tree.parse("(a " * 20_000 + ")" * 20_000), Tree.parse("()")]
    kelpy.write(trees, path)
    with pytest.warns(UserWarning, match="the tree is empty"):
        assert list(kelpy.read(path).column("0")) == trees
    kelpy.write([], path)
    assert len(kelpy.read(path)) == 0


def nested(depth):
    return Pair(nested(depth - 1), "(a)") if depth else "(a)"


@pytest.mark.parametrize(
    ("sample", "labels", "message"),
    [
        ({"t": "(a std::vector)"}, (), "in 't', .*'std::vector': it would be read as 'LEX##std::vector'"),
        ({"tokens": (("a", "DT"),)}, (), r"in 'tokens', .*token \('a', 'DT'\)"),
        ({"t": "(a"}, (), "in 't', not a bracketed tree"),
        ({"t": None, "s": "a"}, (), "in 't', .*not this NoneType"),
        ({1: "a", "1": "b"}, (), "two representations are named '1'"),
        ({1: 1.0, "1": 2.0}, (), "two features are named '1'"),
        ({"a": np.nan}, (), "the value nan"),
        ([1, np.inf], (), "the value inf"),
        (np.empty(0), (), "no values"),
        (Tree("a").with_vectors([[1]]), (), "the vectors of a tree's words"),
        (Graph([]), (), "no nodes"),
        (Graph([(0, 1)], edge_labels=["x"], weights=[2]), (), "edge labels or edge weights"),
        (kelpy.Relation.parse("<e1>a</e1> <e2>b</e2>"), (), "not this Relation"),
        (nested(33), (), "deeper than the limit"),
        ("(a)", "HUM:ind", "'HUM:ind': only a number may follow a colon"),
        ("(a)", ("#", "b"), "read as a comment"),
    ],
)
def test_a_refusal_names_the_sample_and_spares_the_old_file(sample, labels, message, tmp_path):
    path = tmp_path / "data.klp.gz"
    path.write_text("old")
    with pytest.raises(ValueError, match=f"sample 1.*{message}"):
        kelpy.write(Dataset(["(a)", sample], [(), labels]), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_representations_can_be_chosen(path):
    example = {"t": "(a b)", "tokens": (("a", "DT"),)}
    pairs = [Pair(example, example, {"v": {"x": 1}, "w": {"y": 1}})]
    kelpy.write(pairs, path, representations=["t", "v"])
    assert path.read_text() == "|<| |BT:t| (a(b)) |ET| |,| |BT:t| (a(b)) |ET| |>| |BV:v| x:1.0 |EV|\n"
    with pytest.raises(ValueError, match="no representation 'vv'"):
        kelpy.write(pairs, path, representations=["t", "vv"])
    with pytest.raises(ValueError, match="none of the representations"):
        kelpy.write(pairs, path, representations=["v"])
    with pytest.raises(TypeError, match="not one string"):
        kelpy.write(pairs, path, representations="t")


@pytest.mark.parametrize(
    ("suffix", "unpack"),
    [
        ("gz", gzip.decompress),
        ("BZ2", bz2.decompress),
        ("xz", lzma.decompress),
        ("zip", lambda data: zipfile.ZipFile(io.BytesIO(data)).read("a.klp")),
    ],
)
def test_a_suffix_packs_the_file(suffix, unpack, tmp_path):
    path = tmp_path / f"a.klp.{suffix}"
    kelpy.write(["(é b)"], path)
    assert unpack(path.read_bytes()).decode() == "|BT:0| (é(b)) |ET|\n"
    assert list(kelpy.read(path)) == [{"0": Tree("é", ["b"])}]


@pytest.mark.parametrize("label", [">50K", ";", "(a)", "*x*"])
def test_a_first_label_may_start_as_another_format_does(path, label):
    trees = [{"t": Tree("A", ["b"])}, {"t": Tree("A", ["c"])}]
    kelpy.write(Dataset(trees, [label, "other"]), path)
    data = kelpy.read(path)
    assert (list(data), data.labels.tolist()) == (trees, [label, "other"])


def test_the_labels_of_unlabelled_samples_may_be_passed_on(path):
    data = Dataset(["(A b)", "(A c)"], [(), "x"])
    kelpy.write(Dataset(list(data), data.labels), path)
    assert kelpy.read(path).all_labels == [(), ("x",)]
