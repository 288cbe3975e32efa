import contextlib
import csv
import io
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, assert_close, run_python, start_python
from matplotlib.image import imread

import kelpy
from kelpy.cli import demo, main

EXAMPLES = DATA / "examples.klp"
PTK = "--kernel ptk --representation tree"
GRAM = kelpy.PartialTreeKernel("tree").gram(kelpy.read(EXAMPLES))
SEPARABLE = "".join(f"{name} |BT:tree| (S ({name} a b) w{k}) |ET|\n" for k in range(6) for name in "xyz")


def matrix(text):
    return np.loadtxt(io.StringIO(text), delimiter=",")


def test_every_output_holds_the_exact_matrix(run):
    run(f"gram in.klp {PTK} -o K.npy --plot K.png --jobs 2")
    run(f"gram in.klp {PTK} -o K.csv")
    for found in matrix(run(f"gram in.klp {PTK}")), np.load("K.npy"), np.loadtxt("K.csv", delimiter=","):
        np.testing.assert_array_equal(found, GRAM)
    assert imread("K.png").std() > 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("--intersection", 3), ("--tanimoto", 10 / 15), ("--tanimoto --intersection", 3 / 6)],
)
def test_the_compositions_that_have_flags(run, write, flags, expected):
    write("1 1:1 2:4\n1 1:2 2:2\n", "counts.svm")
    assert matrix(run(f"gram counts.svm --kernel linear {flags}"))[0, 1] == pytest.approx(expected)


def test_options_reach_inside_a_spec(run, write):
    write(json.dumps((kelpy.SubSetTreeKernel() ** 2).to_spec()), "spec.json")
    found = run(
        "gram in.klp --against in.klp --kernel spec.json --representation lct "
        "--set lambda=0.7 --set b=1 --normalize"
    )
    kernel = kelpy.PolynomialKernel(kelpy.SubSetTreeKernel("lct", lam=0.7), b=1).normalized()
    assert_close(matrix(found), kernel.gram(kelpy.read(EXAMPLES)))


def test_vectors_smooth_the_kernel(run):
    shutil.copy(DATA / "wordspace.txt", "words.txt")
    similarity = kelpy.LexicalSimilarity(kelpy.WordVectors.read("words.txt"))
    expected = kelpy.SmoothedPartialTreeKernel("lct", similarity=similarity).gram(kelpy.read(EXAMPLES))
    assert_close(matrix(run("gram in.klp --kernel sptk --representation lct --vectors words.txt")), expected)


@pytest.mark.skipif(not shutil.which("svm-train"), reason="LIBSVM's svm-train is not installed")
def test_libsvm_learns_from_the_output(run, write):
    write(SEPARABLE, "train.klp"), write("".join(SEPARABLE.splitlines(True)[1:3]), "test.klp")
    run(f"gram train.klp {PTK} --normalize -o train.libsvm")
    run(f"gram test.klp --against train.klp {PTK} --normalize -o test.libsvm")
    subprocess.run(["svm-train", "-q", "-t", "4", "train.libsvm", "model"], check=True)
    report = subprocess.check_output(["svm-predict", "test.libsvm", "model", "guesses"], text=True)
    assert "100% (2/2)" in report
    assert np.loadtxt("guesses").tolist() == [2, 3]


def test_a_class_that_training_lacks_is_0_for_libsvm(run, write):
    write("x |BDV| 1 |EDV|\ny |BDV| 2 |EDV|\n", "train.klp")
    write("z |BDV| 3 |EDV|\ny |BDV| 4 |EDV|\n", "test.klp")
    run("gram test.klp --against train.klp --kernel linear -o K.libsvm")
    assert Path("K.libsvm").read_text() == "0 0:1 1:3.0 2:6.0\n2 0:2 1:4.0 2:8.0\n"


def test_libsvm_gets_no_subnormal_value(run, write):
    write("1 1:1e-160\n", "tiny.svm")
    run("gram tiny.svm --kernel linear -o K.libsvm")
    assert Path("K.libsvm").read_text() == "1 0:1 1:0.0\n"


def test_a_tables_columns_are_named_in_any_case(run, write):
    write("Class;Sequence;Note\nx;AB;a\ny;BB;b\n", "reads.csv")
    options = "--label class --representation sequence --kernel seqk --set lam=1 --set max_length=1"
    assert matrix(run(f"gram reads.csv {options}")).tolist() == [[2, 2], [2, 4]]
    assert run(f"nearest reads.csv --against reads.csv {options} -k 1").endswith("1,1,1,4.0,y\n")


def test_escapes_can_be_turned_off(run, write):
    write("(SYM \\)\n", "trees.txt")
    assert run("gram trees.txt --kernel stk", status=2).endswith("such as --no-escapes\n")
    assert run("gram trees.txt --kernel stk --set lam=1 --no-escapes") == "2.0\n"


def test_a_whole_number_is_one_class_however_it_is_spelled(run, write):
    write("+1 1:1\n1 1:2\n1.0 1:3\n-1 1:-3\n-1.0 1:-1\n-1e0 1:-2\n", "train.svm")
    write("1 1:1\n1.00 1:2\n-1 1:-3\n", "test.svm")
    assert "accuracy 1.0000 (3 of 3" in run("evaluate train.svm test.svm --kernel linear")
    assert "accuracy 1.0000 (6 of 6" in run("evaluate train.svm --kernel linear --folds 3")
    write("1.1 1:1\n1.10 1:1\n+1 1:1\n1 1:1\nother 1:1\n", "codes.svm")
    run("gram codes.svm --kernel linear -o K.libsvm")
    assert [line[0] for line in Path("K.libsvm").read_text().splitlines()] == list("23114")


@pytest.mark.filterwarnings("always::UserWarning")
@pytest.mark.parametrize(
    ("test", "warning"),
    [
        ("a,b 1:1\n", "several labels, such as 'a b'"),
        ("c 1:1\n", "lacks 1 of the test file's classes, such as 'c'"),
        ("A 1:1\n", "differ only in letter case"),
        ("a qid:3 cost:2 1:1\n", "^$"),
    ],
)
def test_labels_that_would_mislead_are_warned_of(write, capsys, test, warning):
    paths = write("a 1:1\nb 1:-1\n", "train.svm"), write(test, "test.svm")
    assert main(["evaluate", *map(str, paths), "--kernel", "linear"]) == 0
    assert re.search(warning, capsys.readouterr().err)


def test_nearest_writes_labels_that_no_spreadsheet_runs(run, write):
    write('=cmd(),"x" |BT:tree| (a b) |ET|\n-1 |BT:tree| (a c) |ET|\n', "odd.klp")
    rows = list(csv.reader(run(f"nearest odd.klp --against odd.klp {PTK} -k 1").splitlines()))
    assert [[*row[:3], row[4]] for row in rows[1:]] == [
        ["0", "1", "0", '\'=cmd(),"x"'],
        ["1", "1", "1", "-1"],
    ]


def test_evaluate_on_a_test_file_and_in_folds(run, write):
    write(SEPARABLE, "train.klp"), write("x |BT:tree| (x a b) |ET|\nx |BT:tree| (y a b) |ET|\n", "test.klp")
    assert "accuracy 1.0000 (18 of 18, on 3 folds)" in run(f"evaluate train.klp {PTK} --normalize --folds 3")
    report = run(f"evaluate train.klp test.klp {PTK} --normalize -C 9")
    assert re.search(
        r"accuracy 0.5000.*\nx +1.0000 +0.5000 +0.6667 +2\n.*seconds: reading", report, re.DOTALL
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required"),
        ("gram in.klp", "--kernel"),
        ("gram absent.klp --kernel ptk", "absent.klp: No such file"),
        ("gram in.klp --kernel pkt", "did you mean 'ptk'"),
        ("gram in.klp --kernel ptk", "several trees"),
        ("gram in.klp --kernel in.klp", "line 1: this is not JSON"),
        (f"gram in.klp {PTK} --set lam=2", "lam must be"),
        (f"gram in.klp {PTK} --set lamda=1", "did you mean 'lam'"),
        (f"gram in.klp {PTK} --set lam", "NAME=VALUE"),
        (f"gram in.klp {PTK} --jobs 0", "n_jobs"),
        (f"gram in.klp {PTK} --format conllu", "line 1"),
        (f"gram in.klp {PTK} --encoding nosuch", "encoding"),
        (f"gram in.klp {PTK} -o K.txt", ".npy"),
        (f"gram in.klp {PTK} -o absent/K.npy", "No such folder"),
        (f"nearest in.klp --against in.klp {PTK} -k 0", "-k must be"),
        ("gram latin.txt --kernel ptk", "--encoding 'latin-1'"),
        ("gram in.klp --kernel sptk --vectors latin.txt", "--vectors-encoding 'latin-1'"),
        ("evaluate targets.klp targets.klp --kernel linear", "regression targets"),
        (f"evaluate in.klp {PTK} --folds 9", "lower --folds"),
        ("evaluate trees.csv --kernel ptk", "sample 0 has no label"),
        ("gram trees.csv --kernel ptk -o ./trees.csv", "would overwrite the input"),
    ],
)
def test_a_mistake_gets_one_line(run, write, command, cause):
    write("y:0.5 |BDV| 1 |EDV|\ny:2 |BDV| 2 |EDV|\n", "targets.klp")
    write("café 1 2".encode("latin-1"), "latin.txt")
    write("(a b)\n(a c)\n", "trees.csv")
    [line] = run(command, status=2).splitlines()
    assert cause in line


@pytest.mark.parametrize("bug", ["TypeError", "ValueError", "KeyError"])
@pytest.mark.parametrize(
    "function",
    ["kelpy.io.formats.klp.Context.of", "kelpy.io.writing.write_matrix_csv"],
    ids=["in a reader", "in a command"],
)
def test_a_bug_of_ours_reaches_the_user_as_a_traceback(function, bug):
    code = f"""
        import runpy, unittest.mock
        with unittest.mock.patch({function!r}, side_effect={bug}("planted")):
            runpy.run_module("kelpy", run_name="__main__")
    """
    with start_python(code, "gram", EXAMPLES, *PTK.split()) as process:
        printed, _ = process.communicate()
    assert process.returncode == 1
    assert printed.startswith("Traceback")
    assert re.fullmatch(f"{bug}: '?planted'?", printed.splitlines()[-1])


def start_kelpy(*arguments, **settings):
    """The command in a process of its own, whose output is bytes in pipes."""
    command = [sys.executable, "-m", "kelpy", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | settings
    )


def test_a_pipe_gets_greek_labels_and_line_ends_as_a_file_does(write):
    data = write("λόγος |BDV| 2 |EDV|\n", "δ.klp")
    printed, _ = start_kelpy("nearest", data, "--against", data, "--kernel", "linear", "-k", 1).communicate()
    assert printed.endswith("\n0,1,0,4.0,λόγος\n".encode())


def test_a_pipe_gets_a_greek_name_in_an_error():
    _, complaint = start_kelpy("gram", "δ.klp", "--kernel", "linear").communicate()
    assert complaint == "kelpy: error: δ.klp: No such file or directory\n".encode()


def test_an_encoding_that_the_user_has_set_is_kept(write):
    data = write("éλ |BDV| 2 |EDV|\n", "in.klp")
    arguments = "nearest", data, "--against", data, "--kernel", "linear", "-k", 1
    printed, _ = start_kelpy(*arguments, PYTHONIOENCODING="cp1252").communicate()
    assert printed.rstrip().endswith(b",\xe9\\u03bb")


@pytest.mark.parametrize("command", ["gram", "nearest", "evaluate", "train", "predict", "demo"])
def test_the_help_fits_any_encoding(command, capsys):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
    printed = capsys.readouterr().out
    assert printed.startswith("usage:")
    assert printed.isascii()


@pytest.mark.parametrize("n_rows", [1, 600], ids=["at the last flush", "midway"])
def test_a_closed_pipe_ends_it_quietly(write, n_rows):
    with start_kelpy("gram", write("1 1:0.1\n" * n_rows, "in.svm"), "--kernel", "linear") as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_the_demo_has_the_figures_of_the_gram_matrix(run, monkeypatch):
    functions = list(itertools.islice(demo.library_functions(), 600))
    monkeypatch.setattr(demo, "library_functions", lambda: functions)
    gram = demo.KERNEL.gram([function.tree for function in functions])
    printed = run("demo")
    most_typical = functions[gram.sum(axis=1).argmax()]
    assert f"mean is {gram.mean():.3f}, and the most typical function is {most_typical}." in printed

    positions = {str(function): position for position, function in enumerate(functions)}
    found = re.findall(r"(\d\.\d{3})  (.*)  ~  (.*)", printed)
    assert len(found) == demo.N_SHOWN
    assert found == sorted(found, key=lambda line: line[0], reverse=True)
    for value, first, second in found:
        assert first.split(":")[0] != second.split(":")[0]
        assert value == f"{gram[positions[first], positions[second]]:.3f}"


@pytest.mark.parametrize(
    ("module", "statement", "extra"),
    [
        ("sklearn", "import kelpy.sklearn", "sklearn"),
        ("dask", "import kelpy.dask", "dask"),
        ("matplotlib", "import kelpy.plot", "plot"),
        ("nltk", "kelpy.wordnet_proximity(['a'])", "wordnet"),
    ],
)
def test_a_missing_extra_is_named(module, statement, extra):
    code = (
        f"sys.modules[{module!r}] = None\nimport kelpy\ntry: {statement}\nexcept ImportError as e: print(e)"
    )
    assert f"kelpy[{extra}]" in run_python(code)
