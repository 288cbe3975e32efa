"""Tables as files and as frames, and the metadata that they bring."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import DATA

import kelpy
from kelpy import Relation, Tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

COUNTS = kelpy.SequenceKernel("sequence", lam=1, max_length=1)


@pytest.mark.parametrize(
    "text",
    [
        "label,sequence\n1,GAT\n0,GG\n",
        "label\tsequence\n1\tGAT\n0\tGG\n",
        "label|sequence\n1|GAT\n0|GG\n",
        "Reads of May;\n;\nLabel;SEQUENCE\n1;GAT\n;\n0;GG\n",
        "2024\n\nlabel,sequence\n1,GAT\n0,GG\n",
        "Reads (May)\nlabel,sequence\n1,GAT\n0,GG\n",
        "sep=;\nsequence;label;;\nGAT;1;;\nGG;0;;\n",
        '"label", "sequence" \n"1", "GAT"\n# a note\n 0 , GG \n',
        ";label;sequence\n0;1;GAT\n1;0;GG\n",
        "# label,sequence\n1,GAT\n0,GG\n",
        "label,sequence\n1,GAT\nlabel,sequence\n0,GG\n",
    ],
)
def test_a_table_as_people_save_it(write, text):
    data = kelpy.read(write(text))
    assert list(data.column("sequence")) == ["GAT", "GG"]
    assert data.all_labels == [("1",), ("0",)]
    assert COUNTS.gram(data).tolist() == [[3, 2], [2, 4]]


def test_each_column_holds_its_own_structure(write):
    text = 'id\tClass\ttree\ttext\tbits\tx\nr1\tpos\t(S (, ,))\t"Hi" <e1>a</e1> <e2>b</e2>\t011\t2.5\n'
    data = kelpy.read(write(text), label="class")
    assert data[0] == {
        "id": "r1",
        "tree": Tree("S", [Tree(",", [","])]),
        "text": Relation(['"', "Hi", '"', "a", "b"], (3, 4), (4, 5)),
        "bits": "011",
        "x": 2.5,
    }
    assert data.labels.tolist() == ["pos"]
    assert (data.metadata[0]["x"], list(data.metadata[0])) == ("2.5", ["id", "tree", "text", "bits", "x"])
    assert kelpy.LinearKernel("x").gram(data).tolist() == [[6.25]]


@pytest.mark.parametrize(
    "text",
    [
        "label,a,b\n0.5,1.5,2\n2,3,-1\n",
        "B;Label;A\n2;0,5;1,5\n-1;2;3\n",
        ",id,a,b,label\n0,7,1.5,2,0.5\n1,8,3,-1,2\n",
    ],
)
def test_a_row_of_numbers_is_a_vector(write, text):
    data = kelpy.read(write(text))
    assert list(data) == [{"a": 1.5, "b": 2}, {"a": 3, "b": -1}]
    assert data.targets.tolist() == [0.5, 2]
    assert kelpy.LinearKernel().gram(data).tolist() == [[6.25, 2.5], [2.5, 10]]
    assert kelpy.LinearKernel("b").gram(data).tolist() == [[4, -2], [-2, 1]]


def test_a_frame_of_numbers_is_called_by_a_public_name():
    with pytest.raises(ValueError, match="a bare vector has no representation 'a'"):
        kelpy.LinearKernel("a").gram(pd.DataFrame({"a": [1.5, 3], "b": [2, 1]}))


def test_a_libsvm_feature_is_no_representation(write):
    with pytest.raises(ValueError, match="a bare vector has no representation '1'"):
        kelpy.LinearKernel("1").gram(kelpy.read(write("1 1:2 2:3\n")))


def test_a_missing_number_is_refused_where_it_is_used(write):
    data = kelpy.read(write("label,a,b\nx,1,2\ny,3,\nz,5,NA\n"))
    assert kelpy.LinearKernel("a").diag(data).tolist() == [1, 9, 25]
    with pytest.raises(ValueError, match=r"sample 1: .*cell is empty"):
        kelpy.LinearKernel().gram(data)


def test_tables_without_labels(write):
    assert list(kelpy.read(write("id,sequence\nr1,GAT\n"))) == [{"id": "r1", "sequence": "GAT"}]
    assert list(kelpy.read(write("sequence\nGAT\n", "reads.CSV"))) == [{"sequence": "GAT"}]


def test_other_brackets_make_no_tree(write):
    data = kelpy.read(write("label,fold,name\n1,((..)),(R)-2-(x)\n"))
    assert data[0] == {"fold": "((..))", "name": "(R)-2-(x)"}


def test_a_cell_may_be_as_long_as_a_genome(write):
    assert kelpy.read(write(f"label,dna\n1,{'A' * 200_000}\n"))[0] == {"dna": "A" * 200_000}


def test_a_comment_on_labels_makes_no_table(write):
    assert list(kelpy.read(write("# label, then features\n1 1:2\n"))) == [{"1": 2}]


@pytest.mark.parametrize(
    ("text", "warning", "column"),
    [
        ("label,s\n1,GA\n0,\n1,\n", "line 3: a cell of text is empty.*first of 2", ["GA", "", ""]),
        ("label,s\n1,\n", "line 2: a cell of text is empty", [""]),
        ("label,s\n1,(a)\n0,\n", "line 3: the tree is empty", [Tree("a"), Tree.parse("()")]),
        ('label,s\n1,2\n0,"0,5"\n', "line 3: .*'0,5' is not a number", ["2", "0,5"]),
        ("label;s\n1;1.234\n0;0,5\n", "line 2: .*'1.234' is not a number", ["1.234", "0,5"]),
        ("label,s\n1,GA\n0,ga\n", "line 3: .*lower case", ["GA", "ga"]),
        ('label,s\n1,"x\n0,y"\n', "line 2: .*is a quote missing", ["x\n0,y"]),
        ("Reads, May\nlabel,s\n1,GA\n", "line 1: .*skipped as a title", ["GA"]),
        ("pos,s\nneg,t\n", "line 1: the row is taken for the header", ["t"]),
    ],
)
def test_an_odd_table_is_read_with_a_warning(write, text, warning, column):
    with pytest.warns(UserWarning, match=warning):
        assert list(kelpy.read(write(text)).column("s")) == column


@pytest.mark.parametrize(
    ("text", "label", "cause"),
    [
        ("1,GAT\n0,GG\n", None, "line 1: a table needs a header"),
        ("label,s\n1,GAT\n0,G,G\n", None, "line 3: the row has 3 cells, but the header 2"),
        ("label,s\n1,GAT\nTotal\n", None, "line 3: the row has 1 cells"),
        ("label,s,s\n1,A,B\n", None, "line 1: two columns are named 's'"),
        ('label,s\n1,A\n0,"B\n1,C\n', None, "line 3: a quote is not closed"),
        ("label,t\n1,(a b)\n\n0,(a (b c)\n", None, "line 4: .*never closed"),
        ("class,s\n1,GAT\n", "clas", "line 1: there is no column 'clas': did you mean 'class'"),
    ],
)
def test_a_bad_table_names_its_line_and_cause(write, text, label, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        kelpy.read(write(text), label=label)


def test_real_tables_agree_with_pandas(public_data):
    path = public_data / "molecules/FreeSolv.csv"
    data = kelpy.read(path, label="expt")
    frame = pd.read_csv(path, float_precision="round_trip")
    assert list(data) == frame.drop(columns="expt").to_dict("records")
    assert data.targets.tolist() == frame["expt"].tolist()


def test_metadata_follows_the_samples(write):
    word = "1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n"
    data = kelpy.read(write(f"# qid = 1.4\n# a note\n# text = a = b\n{word}\n{word}\n#newdoc id=7\n{word}"))
    first, second, third = {"qid": "1.4", "text": "a = b"}, {}, {"newdoc id": "7"}
    assert data.metadata == data.column("lct").metadata == [first, second, third]
    assert pickle.loads(pickle.dumps(data[[2, 0]])).metadata == [third, first]
    assert (kelpy.Dataset(["x"]) + data[:1]).metadata == [{}, first]
    assert kelpy.Dataset(["x"], metadata=[{"n": 1}]).metadata == [{"n": "1"}]
    with pytest.raises(ValueError, match="1 samples, but metadata for 2"):
        kelpy.Dataset(["x"], metadata=[{}, {}])


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, about its own version
def test_a_dataset_that_release_1_pickled_has_empty_metadata():
    old = pickle.loads((DATA / "release-1/objects.pickle").read_bytes())["examples"]
    assert (old[:2] + old[:1]).metadata == [{}, {}, {}]


needs_polars = pytest.mark.skipif(not pl.__version__, reason="Polars's binary does not load, as under Wine 8")


@pytest.fixture(
    params=[
        pd.DataFrame,
        pytest.param(pl.DataFrame, marks=needs_polars),
        pa.table,
        pa.RecordBatch.from_pydict,
    ]
)
def frame(request):
    return request.param


def test_a_frames_rows_and_columns_are_samples(frame):
    table = frame({"tree": ["(a b)", "(a c)"], "words": [["x", "y"], ["y"]], "n": [2, 3]})
    trees = kelpy.SubTreeKernel(lam=1)
    words = kelpy.SequenceKernel(lam=1, max_length=1)
    assert trees.gram(table).tolist() == trees.gram(table["tree"]).tolist() == [[2, 0], [0, 2]]
    assert words.gram(table).tolist() == words.gram(table["words"]).tolist() == [[2, 1], [1, 1]]
    assert kelpy.LinearKernel("n").gram(table).tolist() == [[4, 6], [6, 9]]
    assert kelpy.Dataset(table, table["words"]).all_labels == [("x", "y"), ("y",)]


def test_frames_of_numbers_must_have_their_columns_in_one_order(frame):
    table = frame({"a": [1, 3], "b": [2.0, 4.0]})
    assert kelpy.LinearKernel().gram(table, np.array([[1, 10]])).tolist() == [[21], [43]]
    with pytest.raises(ValueError, match="the column 'a' where the other side has 'b'"):
        kelpy.LinearKernel().gram(table, frame({"b": [2.0], "a": [1.0]}))


@pytest.mark.parametrize("representation", [None, "tree"])
def test_a_frames_empty_cell_is_named(frame, representation):
    with pytest.raises(ValueError, match=r"sample 1: .*an empty cell"):
        kelpy.SubTreeKernel(representation).gram(frame({"tree": ["(a b)", None], "id": ["x", "y"]}))


@needs_polars
def test_a_lazy_frame_is_refused_with_its_remedy():
    with pytest.raises(TypeError, match=r"collect\(\)"):
        kelpy.LinearKernel().gram(pl.LazyFrame({"a": [1]}))


@pytest.mark.parametrize("dtype", [str, object])
def test_an_array_of_one_column_holds_a_sample_in_each_row(dtype):
    column = np.array([["GAT"], ["GG"]], dtype)
    assert kelpy.SequenceKernel(lam=1, max_length=1).gram(column).tolist() == [[3, 2], [2, 4]]
    assert kelpy.LinearKernel().gram(np.array([[2], [3]], object)).tolist() == [[4, 6], [6, 9]]


@pytest.mark.parametrize("pair", [kelpy.Pair({"t": "(a)"}, {"t": "(b)"}), ({"t": "(a)"}, {"t": "(b)"})])
@pytest.mark.parametrize("representation", [None, "t"])
def test_pairs_under_a_direct_kernel_are_sent_to_a_pair_kernel(pair, representation):
    with pytest.raises(ValueError, match="use a kernel on pairs"):
        kelpy.SubTreeKernel(representation).gram([pair])


@pytest.mark.parametrize("text", ["id,x,label\na,1,2\nb,3,4\nTotal,4,6\n", "label;x\na;1\nb;3,5\nSUM;4,5\n"])
def test_a_closing_total_is_warned_of(text, write):
    with pytest.warns(UserWarning, match="line 4: .* sums up the others"):
        assert len(kelpy.read(write(text))) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text", ["label,x\ntotal,1\npartial,3\ntotal,4\n", "word,label\na,in\nb,in\nsum,out\n"]
)
def test_a_sample_called_total_is_not(text, write):
    assert len(kelpy.read(write(text))) == 3


@pytest.mark.filterwarnings("error")
def test_a_usual_name_for_samples_shows_the_header(write):
    assert list(kelpy.read(write("name,SMILES\na,CCO\nb,c1ccccc1O\n", "a.csv")).column("name")) == ["a", "b"]


def test_a_spreadsheets_error_in_the_only_column_keeps_its_row(write):
    data = kelpy.read(write("smiles\nCCO\n#N/A\n# a remark\nCCN\n", "a.csv"))
    assert len(data) == 3
