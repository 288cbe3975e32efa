"""Every reader: on a clean file, on the same file as people save it, and on bad ones."""

import gzip
import pickle

import numpy as np
import pandas as pd
import pytest
from saved_files import SAVED_AS, zipped

import kelpy
from kelpy import Graph, Relation, Tree
from kelpy._files import archives
from kelpy._files import text as text_files
from kelpy.structures.examples import Text

CAFE = Tree("S", [Tree("N", ["café"]), "x"])
WORD = "1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n"
GO_EXAMPLE = {
    "grct": Tree.parse("(SYNT##root (POS##VB LEX##go::v))"),
    "lct": Tree.parse("(LEX##go::v POS##VB SYNT##root)"),
    "loct": Tree.parse("(LEX##go::v)"),
    "cgrct": Tree.parse("(COMP##root<*::*,go::v> (POS##VB LEX##go::v))"),
    "clct": Tree.parse("(COMP##root<*::*,go::v> POS##VB SYNT##root LEX##go::v)"),
    "tokens": (("Go", "go", "VB"),),
}
OWLS_HUNT = (
    "1\tOwls\tOwl\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n"
    "2\thunt\t_\tVERB\tVBP\t_\t0\troot\t_\t_\n"
    "3\tus\twe\tPRON\t_\t_\t2\tobj\t_\t_\n"
    "4\t.\t.\tPUNCT\t.\t_\t2\tpunct\t_\t_\n"
)
OWLS_HUNT_EXAMPLE = {
    "grct": Tree.parse(
        """(SYNT##root
            (SYNT##nsubj (POS##NNS LEX##owl::n))
            (POS##VBP LEX##hunt::v)
            (SYNT##obj (POS##PRON LEX##we::pron)))"""
    ),
    "lct": Tree.parse(
        """(LEX##hunt::v
            (LEX##owl::n POS##NNS SYNT##nsubj)
            (LEX##we::pron POS##PRON SYNT##obj)
            POS##VBP SYNT##root)"""
    ),
    "loct": Tree.parse("(LEX##hunt::v LEX##owl::n LEX##we::pron)"),
    "cgrct": Tree.parse(
        """(COMP##root<*::*,hunt::v>
            (COMP##nsubj<hunt::v,owl::n> (POS##NNS LEX##owl::n))
            (POS##VBP LEX##hunt::v)
            (COMP##obj<hunt::v,we::pron> (POS##PRON LEX##we::pron)))"""
    ),
    "clct": Tree.parse(
        """(COMP##root<*::*,hunt::v>
            (COMP##nsubj<hunt::v,owl::n> POS##NNS SYNT##nsubj LEX##owl::n)
            (COMP##obj<hunt::v,we::pron> POS##PRON SYNT##obj LEX##we::pron)
            POS##VBP SYNT##root LEX##hunt::v)"""
    ),
    "tokens": (("Owls", "owl", "NNS"), ("hunt", "hunt", "VBP"), ("us", "we", "PRON")),
}

# Each format's text, samples and labels.
CLEAN = {
    "brackets": (
        "( (S (N café)\n  (x )) )\n((A 1\\/2) (B \\) b))\n",
        [CAFE, Tree("ROOT", [Tree("A", ["1\\/2"]), Tree("B", [")", "b"])])],
        [(), ()],
    ),
    "klp": (
        "a y:0.5 |BT:t| (S (N (café)) x) |ET||BV| a:b:2 ::1e-1 |EV| |BDV| 1;2.5 |EDV| |BS:s| (so) |ES|\n"
        "b |BSQ:q| (a) (()) |ESQ| |BG:g|1 C&&2 O%%1 2|EG|\n",
        [
            {"t": CAFE, "1": {"a:b": 2.0, ":": 0.1}, "2": np.array([1, 2.5]), "s": Text("(so)")},
            {"q": ("a", "()"), "g": Graph([(0, 1)], "CO", directed=True)},
        ],
        [("a", "y:0.5"), ("b",)],
    ),
    "svmlight-tk": (
        "+1 |BT| (S (N café) x) |BT| (a) |ET| |BS| id |ES| 1:0.5 07:1 |BV| 2:1 |EV|\n"
        "-1 |BT| (b) |BT| (c) |ET| 3:1 |BV|\n",
        [
            {"0": CAFE, "1": Tree("a"), "2": {"1": 0.5, "7": 1.0}, "3": {"2": 1.0}, "text": Text("id")},
            {"0": Tree("b"), "1": Tree("c"), "2": {"3": 1.0}, "3": {}},
        ],
        [("+1",), ("-1",)],
    ),
    "libsvm": ("1 qid:3 1:.5 3:-2E0 # café\n-1\n", [{"1": 0.5, "3": -2.0}, {}], [("1", "qid:3"), ("-1",)]),
    "fasta": (">p1 café\nACgt\nAC\n>p2\n", ["ACGTAC", ""], [("p1 café",), ("p2",)]),
    "gspan": (
        "t # 0\nv 0 C\nv 5 é\ne 0 5 2\nt # 1\nv 0 N\nt # -1\n",
        [Graph([(0, 1)], "Cé", edge_labels=[2]), Graph([], "N")],
        [(), ()],
    ),
    "semeval": (
        '1\t"A <e1>café</e1>, <e2>it</e2>"\nOther\nComment:\n',
        [Relation(["A", "café", ",", "it"], (1, 2), (3, 4))],
        [("Other",)],
    ),
    "csv": (
        'dna,label,tree,x\nGAT,café,(S (N café) x),0.5\n"A,""T",b,(a),-2\n',
        [{"dna": "GAT", "tree": CAFE, "x": 0.5}, {"dna": 'A,"T', "tree": Tree("a"), "x": -2.0}],
        [("café",), ("b",)],
    ),
    "conllu": (
        "# label = café\n1-2\tGo!\t_\t_\t_\t_\t_\t_\t_\t_\n" + WORD + "\n" + OWLS_HUNT,
        [GO_EXAMPLE, OWLS_HUNT_EXAMPLE],
        [("café",), ()],
    ),
}


def plain(value):
    """The value in built-in types, with its class's name, so that no comparison rests on kelpy's own `==`."""
    if isinstance(value, Tree):
        content = [value.label, *map(plain, value.children)]
    elif isinstance(value, Graph):
        content = [value.directed, value.node_labels, value.edges.tolist(), value.edge_labels]
    elif isinstance(value, Relation):
        content = [value.tokens, value.first_span, value.second_span, value.entities]
    elif isinstance(value, dict):
        content = [(name, plain(part)) for name, part in value.items()]
    elif isinstance(value, np.ndarray):
        content = value.tolist()
    else:
        assert isinstance(value, str | float | tuple)
        content = value
    return type(value).__name__, content


def assert_clean(found, name):
    _, samples, labels = CLEAN[name]
    assert [plain(sample) for sample in found] == [plain(sample) for sample in samples]
    assert found.all_labels == labels


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_file(write, name):
    text, _, _ = CLEAN[name]
    found = kelpy.read(write(text))
    assert_clean(found, name)
    assert_clean(kelpy.read(write(text), name), name)
    assert_clean(pickle.loads(pickle.dumps(found)), name)


@pytest.mark.parametrize("name", CLEAN)
def test_a_file_as_people_save_it(write, name, saved):
    text, _, _ = CLEAN[name]
    assert_clean(kelpy.read(write(saved(text))), name)


@pytest.mark.parametrize("name", CLEAN)
def test_another_encoding_must_be_named(write, name):
    text, _, _ = CLEAN[name]
    path = write(text.encode("latin-1"))
    line = text[: text.index("é")].count("\n") + 1
    with pytest.raises(kelpy.FormatError, match=f"data.txt, line {line}: .*encoding="):
        kelpy.read(path)
    assert_clean(kelpy.read(path, encoding="latin-1"), name)


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_file_is_read_or_gets_a_format_error(write, name, rng):
    text, n_refused = CLEAN[name][0], 0
    for _ in range(300):
        start, other = rng.randrange(len(text)), rng.randrange(len(text))
        new = rng.choice(["", text[other : other + 5], rng.choice("()|:#\t\n -0²"), "9" * 30])
        try:
            kelpy.read(
                write(text[:start] + new + text[start + rng.randint(0, 4) :]), rng.choice([None, name])
            )
        except kelpy.FormatError as error:
            n_refused += error.line is not None
    assert n_refused


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("(a b)\n(a (b c)\n(a b)\n", 2, "never closed"),
        ("(a b)\n\n(UH :))\n", 3, "closes nothing"),
        ("a |BT:t| (a) |ET|\nb |BT:t| (a)\n", 2, r"\|ET\|"),
        ("a |BT:t| (a) |ET| stray\n", 1, "'stray' is outside"),
        ("a |BT:t| (a) |ET| |BT:t| (b) |ET|\n", 1, "two representations"),
        ("a |BV:v| a:0,5 |EV|\n", 1, "with a point"),
        ("a |BV:v| a:nan |EV|\n", 1, "not a finite number"),
        ("a |BV:v| a:1 a:2 |EV|\n", 1, "comes twice"),
        ("a |BDV:v| 0,5 1,5 |EDV|\n", 1, "with a point"),
        ("a |BG:g|1 C%%1 2|EG|\n", 1, "nodes that exist"),
        ("a |<| |BT:t| (a) |ET| |>|\n", 1, r"expected \|,\|"),
        ("a " + "|<|" * 1000 + "|BT:t| (a) |ET|", 1, "limit of 32"),
        ("1 1:1\n1 x\n", 2, "expected a feature"),
        (">a\nAC\nA3\n", 3, "not a residue"),
        ("t # 0\nv 0 C\ne 0 1 1\n", 3, "does not exist"),
        ('1\t"<e1>a</e1> b"\n', 1, "one <e2>"),
        ('1\t"<e1>a</e1> <e2>b</e2>"\nOther\n2\t"<e1>c</e1> <e2>d</e2>"\n', 3, "no label, though others"),
        ("t # 0\nv 0 C\nv 0 O\n", 3, "two nodes of one graph have the id 0"),
        ("1 1:1_0\n", 1, "not a finite number"),
        (WORD.replace("go", ""), 1, "a column is empty"),
        (WORD + "2\tb\tb\n", 2, "10 columns"),
        (WORD + WORD.replace("1", "3"), 2, "out of order"),
        ("hello, world\n", 1, "no known format"),
        ("(a b)\n".encode("utf-16-le"), 1, "utf-16-le"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(write, text, line, cause):
    with pytest.raises(kelpy.FormatError, match=f"data.txt, line {line}: .*{cause}"):
        kelpy.read(write(text))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("t # 0 toxic\nv 0 C\nt # 1 * 12\nv 0 C\n", [("toxic",), ()]),
        ("1,3 1:1\n", [("1", "3")]),
        ("# a note on |BT|\n# |BT:t| (a) |ET|\n#owls |BT:t| (a) |ET|\n", [("#",), ("#owls",)]),
        ("\ufeffa |BT:t| (a) |ET|\n" * 2, [("a",), ("a",)]),
    ],
    ids=["a support is no class", "several classes", "hashes", "joined files"],
)
def test_what_counts_as_a_label(write, text, labels):
    assert kelpy.read(write(text)).all_labels == labels


def test_an_empty_node_is_no_token(write):
    [parse] = kelpy.read(write(WORD + "1.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t0:root\t_\n"))
    assert plain(parse) == plain(GO_EXAMPLE)


def test_a_zip_must_hold_one_thing_to_read(write):
    with pytest.raises(kelpy.FormatError, match="holds 2 files"):
        kelpy.read(write(zipped({"train.txt": "(a b)", "test.txt": "(a c)"})))
    files = {f"{name}_{part}.txt": text for name in "MN" for part, text in TU.items()}
    with pytest.raises(kelpy.FormatError, match="several graph collections, so name one: M, N"):
        kelpy.read(write(zipped(files)))


@pytest.mark.parametrize("packing", ["gzip", "bzip2", "xz", "zip"])
def test_an_archive_that_is_cut_short(write, packing):
    with pytest.raises(kelpy.FormatError, match="damaged or cut short"):
        kelpy.read(write(SAVED_AS[packing]("(a b)\n" * 99)[:-9]))


def test_the_limits_on_lines_and_unpacking(write, monkeypatch):
    monkeypatch.setattr(text_files, "_CHUNK", 64)
    monkeypatch.setattr(text_files, "MAX_LINE", 100)
    monkeypatch.setattr(archives, "UNPACKED_ALLOWANCE", 1000)
    assert len(kelpy.read(write(f"(a)\n({'b' * 98})\n" * 9))) == 18
    with pytest.raises(kelpy.FormatError, match="line 2: the line is longer than the limit"):
        kelpy.read(write(f"(a)\n({'b' * 99})\n"))
    with pytest.raises(kelpy.FormatError, match="unpack it first"):
        kelpy.read(write(gzip.compress(b"(a)\n" * 100_000)))


def test_nested_pairs(write):
    leaf = "|BT:t| ({}) |ET|".format
    [pair] = kelpy.read(write(f"+1 |<||<|{leaf('a')}|,|{leaf('b')}|>||,|{leaf('c')}|>| |BV:own| f:1 |EV|"))
    assert [list(pair.first), pair.second, pair["own"]] == [
        [{"t": Tree("a")}, {"t": Tree("b")}],
        {"t": Tree("c")},
        {"f": 1},
    ]


def test_treebank_options(write):
    path = write("(S (NP-SBJ-1 (-NONE- *T*)) (NP=2 (-LRB- well-known)))")
    assert (
        str(kelpy.read(path, keep_traces=False, keep_function_tags=False)[0]) == "(S (NP (-LRB- well-known)))"
    )
    with pytest.raises(TypeError, match="did you mean 'keep_traces'"):
        kelpy.read(path, keep_trace=False)


TU = {
    "A": "1, 2\n2, 1\n1, 2\n",
    "graph_indicator": "1\n1\n1\n2\n",
    "graph_labels": "1\n-1\n",
    "node_labels": "7\n8\n7\n9\n",
    "edge_labels": "0\n0\n0\n",
}


def test_a_tu_collection_as_a_folder_or_a_zip(write, saved):
    paths = [write(saved(text), f"M/M_{part}.txt") for part, text in TU.items()]
    archive = write(zipped({f"M/M_{part}.txt": text for part, text in TU.items()}))
    for path in paths[0].parent, paths[0], archive:
        found = kelpy.read(path)
        assert list(found) == [Graph([(0, 1)], "787", edge_labels="0"), Graph([], "9", edge_labels=[])]
        assert found.labels.tolist() == ["1", "-1"]


def test_a_tu_collection_with_one_way_edges_is_directed(write):
    archive = write(zipped({"M_A.txt": "1, 2\n", "M_graph_indicator.txt": "1\n1\n"}))
    with pytest.warns(UserWarning, match="directed"):
        assert list(kelpy.read(archive)) == [Graph([(0, 1)], directed=True)]


def test_a_tu_collection_whose_labels_run_one_way_is_directed(write):
    files = {"M_A.txt": "1, 2\n2, 1\n", "M_graph_indicator.txt": "1\n1\n", "M_edge_labels.txt": "5\n6\n"}
    with pytest.warns(UserWarning, match="directed"):
        [graph] = kelpy.read(write(zipped(files)))
    assert (graph.edges.tolist(), graph.edge_labels) == ([[0, 1], [1, 0]], ("5", "6"))


@pytest.mark.parametrize(
    ("part", "text", "cause"),
    [
        ("A", "1, 2\n2, 5\n", "M_A.txt, line 2: .*does not exist"),
        ("A", "1, 2\n\n2, 4\n", "M_A.txt, line 3: .*two different graphs"),
        ("A", "1, 2.5\n", "M_A.txt, line 1: .*whole number"),
        ("node_labels", "7\n", "1 labels for 4 nodes"),
        ("graph_labels", "1\n", "M_graph_indicator.txt, line 4"),
    ],
)
def test_a_bad_tu_collection(write, part, text, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        kelpy.read(write(zipped({f"M_{name}.txt": own for name, own in (TU | {part: text}).items()})))


def test_a_frames_rows_are_examples():
    frame, kernel = pd.DataFrame({"t": ["(a b)", "(a c)"], "n": [1, 2]}), kelpy.SubTreeKernel("t", lam=1)
    assert list(kelpy.Dataset(frame).column("t")) == ["(a b)", "(a c)"]
    assert kernel.value(frame.iloc[0], frame.iloc[0]) == kernel.gram(frame)[0, 0] == 2


def test_a_dataset_is_indexed_as_scikit_learn_does():
    data = kelpy.Dataset([{"t": Tree(k)} for k in range(3)], [("a", "y:2"), ("b", "y:-1"), ("0.5",)])
    assert (data.shape, data[-1], data.targets.tolist()) == ((3,), {"t": Tree(2)}, [2, -1, 0.5])
    for key in np.s_[::2], [0, 2], np.array([True, False, True]), (np.array([0, 2]), ...):
        assert list(data[key].column("t")) == [Tree(0), Tree(2)]
        assert data[key].labels.tolist() == ["a", "0.5"]
