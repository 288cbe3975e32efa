"""Files that other tools wrote, odd items, and formats that look like ours: right, or else loud."""

import pickle
from types import SimpleNamespace

import networkx
import nltk
import numpy as np
import pytest
from helpers import assert_close
from rdkit import Chem
from saved_files import zipped

import kelpy
from kelpy import Graph, Relation, Tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def read(write):
    def read(content, *arguments, warns=None, **options):
        """`warns` must match the one warning that there is."""
        if warns is None:
            return kelpy.read(write(content), *arguments, **options)
        with pytest.warns(UserWarning, match=warns) as caught:
            data = kelpy.read(write(content), *arguments, **options)
        assert [warning.filename for warning in caught] == [__file__]
        return data

    return read


def texts(trees):
    return [str(tree) for tree in trees]


def tabs(*rows):
    return "".join((row if row.startswith("#") else row.replace(" ", "\t")) + "\n" for row in rows)


# Brackets


@pytest.mark.parametrize("separator", ["\t", " \t ", " ", ",", ";"])
def test_a_label_before_each_tree(read, separator):
    data = read(f"pos{separator}(S (N owls))\n# a note (x)\n-1{separator}(S (CD 10:30))\n")
    assert (texts(data), data.labels.tolist()) == (["(S (N owls))", "(S (CD 10:30))"], ["pos", "-1"])


def test_any_label_may_come_before_a_tab(read):
    assert read("A b(e1,e2)\t(a)\n#owls\t(b)\n").labels.tolist() == ["A b(e1,e2)", "#owls"]


def test_a_spreadsheet_may_quote_the_label_and_the_tree(read):
    data = read('"pos","(S (, ,) (Q ""))"\nneg,(a b)\n')
    assert (texts(data), data.labels.tolist()) == (['(S (, ,) (Q "))', "(a b)"], ["pos", "neg"])


def test_no_break_spaces_in_place_of_all_spaces_are_warned_of(read):
    read("(a b)\n(S\xa0(N\xa0owls))\n", warns=r"line 2: U\+00A0")
    assert read("(S\n\xa0(CD 8\xa0km)\xa0(x) (8\xa0m))")[0].n_nodes == 5


def test_what_only_locates_a_tree_is_no_part_of_it(read):
    assert texts(read("(call [7, 0] - [7, 4]\n  (name [7, 0] - [7, 2]))\n")) == ["(call name)"]
    data = read("( (IP (N owl))\n  (ID BOOK,26.3))\n( (IP (ID x)))\n")
    assert (texts(data), data.metadata) == (["(IP (N owl))", "(IP (ID x))"], [{"id": "BOOK,26.3"}, {}])
    assert texts(read("(ROOT (ID x) (N y))\n")) == ["(ROOT (ID x) (N y))"]


@pytest.mark.parametrize(
    ("text", "trees"),
    [
        (
            "(a b)\n(S (V (see) (N x))\n(S (N y))\n(S (N z)))\n",
            ["(a b)", "(S (V see (N x)) (S (N y)) (S (N z)))"],
        ),
        ("  (a b)\n  (S (N x)\n  (S (N y)))\n", ["(a b)", "(S (N x) (S (N y)))"]),
        ("(a b)\n(S\n  (N x)\n(S\n  (N y)))\n", ["(a b)", "(S (N x) (S (N y)))"]),
    ],
)
def test_a_tree_that_swallows_the_next_is_warned_of(read, text, trees):
    assert texts(read(text, warns="line 2: the tree runs on")) == trees


def test_a_tree_may_be_spread_without_indentation(read):
    assert texts(read("(S\n(N x)\n(V y))\n")) == ["(S (N x) (V y))"]


@pytest.mark.parametrize(
    ("text", "tree"),
    [("(S ( (N x)))", "(S (N x))"), ("(S ( (N x) (V y)))", "(S (ROOT (N x) (V y)))"), ("(S () x)", "(S x)")],
)
def test_an_inner_bracket_without_a_label(read, text, tree):
    assert texts(read(f"(a)\n{text}\n{text}\n", warns="line 2: .*no label.*first of 2")) == [
        "(a)",
        tree,
        tree,
    ]
    assert str(Tree.from_nltk(nltk.Tree.fromstring(text))) == tree
    with pytest.warns(UserWarning, match="no label"):
        assert str(Tree.parse(text)) == tree


@pytest.mark.parametrize(
    "kernel",
    [
        kelpy.SubTreeKernel(),
        kelpy.SubSetTreeKernel(),
        kelpy.PartialTreeKernel(),
        kelpy.SmoothedPartialTreeKernel(similarity=lambda first, second: 0.5),
    ],
    ids=lambda kernel: type(kernel).__name__,
)
def test_a_failed_parse_keeps_its_place_and_gives_0(read, kernel):
    data = read("()\n(S (N x))\n(())\n(S (N y))\n", warns="line 1: the tree is empty.*first of 2")
    for each in kernel, kernel.normalized():
        expected = np.zeros((4, 4))
        expected[1::2, 1::2] = each.gram(["(S (N x))", "(S (N y))"])
        assert_close(each.gram(data), expected)
        assert_close(each.diag(data), expected.diagonal())
        assert_close(each.gram(data, data[:1]), expected[:, :1])
    assert kernel.explain(data[0], data[1]).value == 0


def test_the_empty_tree(read):
    [empty] = read("(())", keep_traces=False, keep_function_tags=False, warns="empty")
    assert (str(empty), empty.n_nodes, empty.children, list(empty.subtrees())) == ("()", 0, (), [])
    assert pickle.loads(pickle.dumps(empty)) == Tree.from_nltk(nltk.Tree("", [])) == empty
    assert str(Tree("S", [empty, "x"])) == "(S x)"


@pytest.mark.parametrize("text", ["(SYM \\)\n", "x\t(SYM \\)\n"])
def test_a_backslash_as_a_word_needs_escapes_off(read, text):
    with pytest.raises(kelpy.FormatError, match=r"line 1: .*escapes=False"):
        read(text)
    assert list(read(text, escapes=False)) == [Tree("SYM", ["\\"])]


# KeLP and SVM-light-TK


@pytest.mark.parametrize("format", ["klp", "svmlight-tk"])
def test_a_backslash_escapes_only_in_a_tree_that_needs_it(read, format):
    data = read("1 |BT| (S (A \\) (B a\\ b)) |ET|\n1 |BT| (UH :\\)) |ET|\n", format)
    assert list(data.column("0")) == [
        Tree("S", [Tree("A", ["\\"]), Tree("B", ["a\\", "b"])]),
        Tree("UH", [":)"]),
    ]


def test_a_file_that_kelp_rewrote_holds_the_same(read):
    line = "1 |BT:t| ({0}S({1}a::n)(POS##N)) |ET| |BSQ:q| ({0}x)({1}a::n) |ESQ| |BG:g|1 {0}C%%|EG|\n".format
    tree = Tree("S", ["LEX##a::n", "POS##N"])
    expected = {"t": tree, "q": ("x", "LEX##a::n"), "g": Graph([], "C", directed=True)}
    assert list(read(line("", "") + line("NOTYPE##", "LEX##"))) == [expected, expected]


def test_an_untyped_label_does_not_become_a_word(read):
    assert read("1 |BSQ:q| (NOTYPE##a::n) |ESQ|")[0]["q"] == ("NOTYPE##a::n",)


def test_only_ascii_spaces_separate_kelps_features(read):
    assert read("1 |BV:v| \xa0:1 8\xa0km:2 a\u3000b:3 |EV|")[0]["v"] == {
        "\xa0": 1,
        "8\xa0km": 2,
        "a\u3000b": 3,
    }
    assert read("1 |BV:v| a:1\xa0b:2 |EV|", warns="joins two features")[0]["v"] == {"a:1\xa0b": 2}


@pytest.mark.parametrize("format", [None, "svmlight-tk"])
@pytest.mark.parametrize("vector", ["|BV| 1:2 |EV|", "1:2 |EV|", "1:2", "|BV| 1:2 |EV| # a note"])
def test_a_vector_has_one_name(read, format, vector):
    line = f"1 |BT| (a) |ET| {vector}\n"
    assert list(read(line, format)) == [{"0": Tree("a"), "1": {"1": 2}}]
    data = read(f"{line}-1 |BT| (b) |ET|\n", format, warns="line 2: .*fewer vectors")
    assert kelpy.LinearKernel("1").gram(data).tolist() == [[4, 0], [0, 0]]


def test_a_vector_keeps_its_name_beside_a_smaller_forest(read):
    data = read("1 |BT| (a) |ET| 1:2\n1 |BT| (a) |BT| (b) |ET| 1:3\n1 1:5\n", warns="fewer trees.*first of 2")
    assert kelpy.LinearKernel("2").diag(data).tolist() == [4, 9, 25]
    assert kelpy.SubTreeKernel("1", lam=1).diag(data).tolist() == [0, 1, 0]


@pytest.mark.parametrize("format", [None, "svmlight-tk"])
def test_vectors_that_start_with_their_tag(read, format):
    [example] = read("1 |BT| (a) |ET| |BV| 1:2 |BV| 1:3 |EV|\n", format)
    assert (example["1"], example["2"]) == ({"1": 2}, {"1": 3})
    data = read("1 |BT| (a) |ET| |BV| 1:2 |EV|\n1 |BV| 1:3 |EV|\n", format, warns="fewer trees")
    assert kelpy.LinearKernel("1").diag(data).tolist() == [4, 9]


def test_an_empty_first_vector_keeps_its_place(read):
    data = read("1 |BT| (a) |ET| |BV| 1:2 |EV|\n1 |BT| (a) |ET| 1:3 |BV| 1:4 |EV|\n")
    assert [(example["1"], example["2"]) for example in data] == [({}, {"1": 2}), ({"1": 3}, {"1": 4})]


@pytest.mark.parametrize("rest", ["1:1", "|BT| (a) |ET| 1:1"])
def test_a_cost_is_no_target(read, rest):
    assert read(f"2.5 cost:9 {rest}\n1.5 qid:4 sid:7 {rest}\n").targets.tolist() == [2.5, 1.5]


def test_kelp_may_name_a_target_cost(read):
    assert read("house cost:9 |BDV| 1 |EDV|").targets.tolist() == [9]


# Parses, relations and sequences


@pytest.mark.parametrize(
    "text",
    [
        tabs("1 Owls owl NNS O 2 nsubj", "2 hunt hunt VBP O 0 root", "3 ! ! . O 2 dep"),
        tabs("1 Owls owl _ NNS _ 2 nsubj _ _", "2 hunt hunt _ VBP _ 0 root _ _", "3 ! ! _ _ _ 2 punct _ _"),
        tabs("1 Owls owl NN NNS _ 2 nsubj _ _", "2 hunt hunt V VBP _ 0 root _ _", "3 ! ! . . _ 2 P _ _"),
        tabs(
            "# global.columns = FORM ID UPOS LEMMA XPOS HEAD DEPREL PARSEME:MWE",
            "Owls 1 NOUN owl NNS 2 nsubj *",
            "hunt 2 VERB hunt VBP 0 root *",
        ),
    ],
    ids=["CoreNLP", "no UPOS", "CoNLL-X", "CoNLL-U Plus"],
)
def test_a_parse_in_other_columns(read, text):
    [parse] = read(text)
    assert str(parse["lct"]) == "(LEX##hunt::v (LEX##owl::n POS##NNS SYNT##nsubj) POS##VBP SYNT##root)"
    assert parse["tokens"] == (("Owls", "owl", "NNS"), ("hunt", "hunt", "VBP"))


def test_tags_that_tell_no_word_class_are_warned_of(read):
    [parse] = read(tabs("1 jagen jagen _ VVFIN _ 0 root _ _"), warns="line 1: .*word class is unknown")
    assert str(parse["loct"]) == "(LEX##jagen::_)"


def test_spacys_penn_tags_give_the_word_class():
    word = SimpleNamespace(i=0, text="Go", lemma_="go", pos_="", tag_="VB", dep_="ROOT")
    word.head = word
    assert str(kelpy.from_spacy([word])["loct"]) == "(LEX##go::v)"
    word.tag_ = ""
    with pytest.warns(UserWarning, match="tagger"):
        kelpy.from_spacy([word])


@pytest.mark.parametrize("word", ["पानी", "cafe\u0301s", "می\u200cرود", "น้ำ", "❤\ufe0f"])
def test_a_mark_belongs_to_its_word(word):
    assert Relation.parse(f"<e1>{word}</e1>, {word} <e2>b</e2>").tokens == (word, ",", word, "b")


@pytest.mark.parametrize("line", ['"{}"\tOther', '"{}" Other', '"{}"\t"Other"', "{}\tOther", '"{}"\nOther'])
def test_a_label_after_the_sentence(read, line):
    data = read("7\t" + line.format('<e1>a</e1> <e2>b</e2> "c" d'))
    assert list(data) == [Relation(["a", "b", '"', "c", '"', "d"], (0, 1), (1, 2))]
    assert (data.all_labels, data.metadata) == ([("Other",)], [{"id": "7"}])


@pytest.mark.parametrize(
    ("text", "warning", "sample"),
    [
        ('1\t"a <e1></e1> <e2>b</e2>"\n', "line 1: an entity is empty", Relation(["a", "b"], (1, 1), (1, 2))),
        ("1\t<e1>a</e1> <e2>b</e2> Other\n", "no label", Relation(["a", "b", "Other"], (0, 1), (1, 2))),
        (">1\nan ice box\n", "line 2: the spaces in a sequence are dropped", "ANICEBOX"),
        (">P1;CRAB\nCrystallin\nMD*\n", "line 2: .*PIR", "CRYSTALLINMD*"),
        (">1\nGATTACAGAT TACA\n", None, "GATTACAGATTACA"),
    ],
)
def test_an_odd_relation_or_sequence(read, text, warning, sample):
    assert list(read(text, warns=warning)) == [sample]


@pytest.mark.parametrize("second_label", [">50K", "<=50K"])
@pytest.mark.parametrize(
    ("rest", "sample"),
    [
        (" |BV:v| a:2 |EV|", {"v": {"a": 2}}),
        (" |BT| (A b) |ET| 1:2 |EV|", {"0": Tree("A", ["b"]), "1": {"1": 2}}),
        (" 1:2 |EV|", {"0": {"1": 2}}),
        (" 1:2", {"1": 2}),
        ("\t(A b)", Tree("A", ["b"])),
    ],
)
def test_a_label_that_starts_like_a_fasta_header(read, rest, sample, second_label):
    data = read(f">50K{rest}\n{second_label}{rest}\n")
    assert (list(data), data.labels.tolist()) == ([sample, sample], [">50K", second_label])


@pytest.mark.parametrize("header", ["r1 1:N:0", "p1 (Homo sapiens)", "sp|BT|x |BV|"])
def test_a_fasta_header_that_looks_like_a_sample(read, header):
    data = read(f">{header}\n>next\nACGT\n")
    assert (list(data), data.labels.tolist()) == (["", "ACGT"], [header, "next"])


@pytest.mark.parametrize("odd", ['"{}', '"{}" see above'])
def test_a_sentence_whose_quotes_are_not_at_its_ends(read, odd):
    sentence = "<e1>a</e1> <e2>b</e2>"
    data = read(f'1\t"{sentence}"\nOther\n2\t{odd.format(sentence)}\nOther\n', warns="line 3: .*quotes")
    assert [relation.tokens[0] for relation in data] == ["a", '"']


def test_an_empty_entity_is_compared_as_any_other():
    texts = ["a <e1></e1> in <e2>b</e2>", "a <e1>x</e1> in <e2>b</e2>"]
    assert_close(kelpy.RelationKernel().normalized().gram(texts), np.ones((2, 2)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            '1 "<e1>a</e1> <e2>b</e2>"\nWordNet(e1) = "a%1", Cause(e1,e2) = "true"\n',
            "line 2: expected one label",
        ),
        ("1\tOther\t<e1>a</e1> <e2>b</e2>\n", "line 1: .*add a header"),
        ("# global.columns = ID FORM NE\n1\ta\tO\n", "line 1: .*lacks HEAD"),
        ("pos\t(a b)\n(a c)\n", "line 2: expected a label"),
        ("Title\na |BV:v| x:1 |EV|\nb |BV:v| x:2 |EV|\n", "line 1: 'Title' starts no known format"),
        ("1 1:0.5\n-1 2:1\n1 |BV|\n", "line 3: expected a feature"),
        ("1 |BT| (a) |ET| 1:1\n1 |BT:t| (a) |ET|\n", "line 2"),
        ("1 |BV| a:1 |EV|\n1 |BT| (a) |ET| 1:1\n", "line 2"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "workbook.*CSV"),
        (zipped({"mimetype": "", "content.xml": ""}), "workbook.*CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "workbook.*CSV"),
        (pickle.dumps(["(a b)"]), "a pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_the_true_cause(read, content, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        read(content)


# Graphs


def collection(**parts):
    parts = {"A": "1, 2\n2, 1\n3, 4\n4, 3\n", "graph_indicator": "1\n1\n2\n2\n"} | parts
    return zipped({f"M_{part}.txt": text for part, text in parts.items()})


def test_tu_attributes_are_the_targets(read):
    both = read(collection(graph_labels="0\n1\n", graph_attributes="2.5\n-1\n"))
    assert (both.labels.tolist(), both.targets.tolist()) == (["0", "1"], [2.5, -1])
    read(collection(graph_labels="0\n1\n", graph_attributes="2.5\nnan\n"), warns="line 2: .*no number")
    assert read(collection(graph_attributes="2.5\n-1\n")).targets.tolist() == [2.5, -1]


def test_tu_labels_in_several_columns(read):
    data = read(
        collection(node_labels="1 12\n11 2\n1, 12\n7\n", graph_labels="0, 1\n1, 1\n"), warns="columns"
    )
    assert [graph.node_labels for graph in data] == [("1,12", "11,2"), ("1,12", "7")]
    assert data.all_labels == [("0", "1"), ("1", "1")]


def test_tu_ids_that_restart_are_warned_of(read):
    read(collection(A="1, 2\n2, 1\n" * 2), warns="restart")
    read(collection(A=""), warns="no graph has an edge")


def test_parallel_edges_suit_the_kernels_that_ignore_edge_labels(read):
    multigraph = networkx.MultiGraph([(0, 1, {"label": "a"}), (1, 0, {"label": "b"})])
    graphs = [
        multigraph,
        read("t # 0\nv 0\nv 1\ne 0 1 a\ne 1 0 b\n")[0],
        read(collection(A="1, 2\n1, 2\n2, 1\n2, 1\n3, 4\n4, 3\n", edge_labels="0\n1\n1\n0\n0\n0\n"))[0],
    ]
    assert (kelpy.WeisfeilerLehmanKernel(n_iter=1).gram(graphs, [Graph([(0, 1)])]) == 8).all()
    assert (kelpy.ShortestPathKernel().gram(graphs) == 4).all()
    for graph in graphs:
        with pytest.raises(ValueError, match="sample 0: parallel edges have different labels"):
            kelpy.WeisfeilerLehmanKernel(edge_labels=True).gram([graph])


def test_content_that_a_graph_would_lose_is_warned_of():
    graph = networkx.Graph([(0, 1, {"bond": 2})])
    kelpy.WeisfeilerLehmanKernel().gram([graph])
    with pytest.warns(UserWarning, match="edge_label='bond'"):
        kelpy.WeisfeilerLehmanKernel(edge_labels=True).gram([graph])
    networkx.set_node_attributes(graph, "C", "element")
    Graph.from_networkx(graph, node_label=None)
    with pytest.warns(UserWarning, match="node_label='element'"):
        kelpy.ShortestPathKernel().gram([graph])
    with pytest.warns(UserWarning, match="only the keys"):
        Graph({(0, 1): 2.5})


@pytest.mark.parametrize("arrays", [np.eye(2000)[[100, 900]], np.array([[0.1], [0.1 + 1e-12]])])
def test_arrays_as_labels_are_compared_whole(arrays):
    first, second, again = Graph([], [*arrays, arrays[0].copy()]).node_labels
    assert first == again != second
    assert Tree(arrays[0]).label != Tree(arrays[1]).label


def test_rdkits_supplier_gives_all_its_molecules(write):
    supplier = Chem.SmilesMolSupplier(str(write("CO a\nCC b\n")), titleLine=False)
    assert kelpy.WeisfeilerLehmanKernel(n_iter=0).gram(supplier).tolist() == [[2, 2], [2, 4]]


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?"])
def test_a_spreadsheets_error_as_an_id_is_no_comment(error, write):
    token = "{}\tgo\t_\tVERB\t_\tMood=Imp\t{}\tdep\t_\t_\n".format
    with pytest.raises(kelpy.FormatError, match=r"line 2: .*an id"):
        kelpy.read(write(token(1, 0) + token(error, 1)))
    assert len(kelpy.read(write("#NOTE\tchecked\n" + token(1, 0) + token("#2", 1)))) == 1


def test_a_libsvm_label_that_is_a_spreadsheets_error_is_no_silent_comment(write):
    with pytest.warns(UserWarning, match="line 2: a line starts with a spreadsheet's error"):
        assert len(kelpy.read(write("1 1:2\n#DIV/0! 1:3\n2 1:4\n"))) == 2
