"""`kelpy train` and `kelpy predict`, and what `kelpy evaluate` shares with them."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assert_close
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_predict
from sklearn.svm import SVR

import kelpy
from kelpy import _memory
from kelpy.cli import main
from kelpy.sklearn import KernelClassifier

POINTS = np.random.default_rng(1).normal(size=(40, 3))
TARGETS = POINTS @ [1, -2, 0.5] + np.random.default_rng(2).normal(size=40)
CLASSES = np.where(TARGETS > 0, "high", "low")
TREES = "".join(f"{name}\t(S ({name} a b) w{k})\n" for k in range(4) for name in "xyz")
MOLECULES = "name,smiles,charge\n" + "a,[Fe+2],two\nb,[Fe+3],three\n" * 3


def table(labels):
    rows = (",".join(map(str, [label, *point])) for label, point in zip(labels, POINTS.tolist(), strict=True))
    return "y,a,b,c\n" + "\n".join(rows)


def columns(text):
    header, *rows = csv.reader(text.splitlines())
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def figure(name, report):
    return float(re.search(rf"(?m)^{name} (\S+)", report)[1])


@pytest.fixture(autouse=True)
def users_files(write):
    write(table(TARGETS), "targets.csv")
    write(table(CLASSES), "classes.csv")
    write(TREES, "trees.txt")
    write(MOLECULES, "ions.csv")


@pytest.mark.parametrize("solver", ["kernel", "linear"])
def test_a_trained_classifier_predicts(solver, run):
    run(f"train trees.txt --kernel sstk --normalize --solver {solver} --jobs 2 -o model")
    model = kelpy.load("model")
    assert (model.solver, model.n_jobs) == (solver, None)
    assert run("predict model trees.txt --scores -o out.csv") == ""
    found = columns(Path("out.csv").read_text())
    assert list(found) == ["sample", "prediction", "score_x", "score_y", "score_z"]
    assert found["prediction"] == list("xyz" * 4)
    assert_close(np.array(found["score_y"], float), model.decision_function(kelpy.read("trees.txt"))[:, 1])


def test_regression_agrees_with_scikit_learn_and_never_reads_the_targets_as_a_feature(run, write):
    unit = POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)
    svm = SVR(kernel="linear", C=2, epsilon=0.3)
    options = "targets.csv --label y --kernel linear --normalize --regression -C 2 --epsilon 0.3"
    run(f"train {options} -o model")
    write(re.sub(r"(?m)^[^,]*,", "", table(TARGETS)), "new.csv")
    for name in "targets.csv", "new.csv":
        found = np.array(columns(run(f"predict model {name}"))["prediction"], float)
        assert found == pytest.approx(svm.fit(unit, TARGETS).predict(unit), abs=0.01)

    report = run(f"evaluate {options} --folds 4")
    held_out = cross_val_predict(svm, unit, TARGETS, cv=KFold(4, shuffle=True, random_state=0))
    assert figure("RMSE", report) == pytest.approx(root_mean_squared_error(TARGETS, held_out), abs=1e-3)
    assert figure("R2", report) == pytest.approx(r2_score(TARGETS, held_out), abs=1e-3)


def test_auc_is_the_share_of_pairs_in_the_right_order(run, write):
    write("no 1:-1\nyes 1:1\n", "train.svm")
    write("no 1:-3\nyes 1:-2\nno 1:-1\nyes 1:1\nyes 1:2\n", "test.svm")
    assert figure("AUC", run("evaluate train.svm test.svm --kernel linear")) == round(5 / 6, 4)
    assert "AUC" not in run("evaluate trees.txt --kernel sstk --folds 2")


def test_several_values_are_tuned_as_by_a_grid_search(run, write):
    kernel = kelpy.RbfKernel(kelpy.LinearKernel())
    write(json.dumps(kernel.to_spec()), "rbf.json")
    options = "classes.csv --label y --kernel rbf.json --set gamma=9,0.1 -C 0.01,5 --folds 3"
    report = run(f"train {options} -o model")
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    grid = {"kernel__gamma": [9, 0.1], "C": [0.01, 5]}
    search = GridSearchCV(KernelClassifier(kernel), grid, cv=folds).fit(POINTS, CLASSES)
    for setting, score in zip(*map(search.cv_results_.get, ["params", "mean_test_score"]), strict=True):
        assert f"{score:.4f}  gamma={setting['kernel__gamma']} C={setting['C']}\n" in report
    model = kelpy.load("model")
    assert search.best_params_ == {"kernel__gamma": model.kernel.gamma, "C": model.C}
    assert run(f"evaluate {options}").count("gamma=0.1 C=") == 3


def test_a_list_is_one_value_and_the_lowest_error_wins(run, write):
    write(json.dumps((kelpy.LinearKernel() + kelpy.LinearKernel()).to_spec()), "sum.json")
    run("train targets.csv --label y --regression --kernel sum.json --set weights=[0,0],[1,0.5] -o model")
    assert list(kelpy.load("model").kernel.weights) == [1, 0.5]


@pytest.mark.filterwarnings("always::UserWarning")
def test_a_repeated_option_is_warned_of(run, capsys):
    assert main(["train", "trees.txt", "--kernel", "sstk", "-C", "1", "-C", "2", "-o", "model"]) == 0
    assert "as in 1,2" in capsys.readouterr().err
    assert kelpy.load("model").C == 2


@pytest.mark.parametrize(
    ("costs", "flag", "expected"),
    [({"c": 7}, "", 7), ({"cp": "0.5", "cn": 0.5}, "", 0.5), ({"c": 7}, "-C 2", 2), ({}, "", 3)],
)
def test_train_takes_a_specs_cost(costs, flag, expected, run, write):
    write(json.dumps({"baseAlgorithm": {**costs, "kernel": {"kernelType": "sstk"}}}), "learner.json")
    run(f"train trees.txt --kernel learner.json {flag} -o model")
    assert expected == kelpy.load("model").C


def test_a_kernels_own_c_is_no_cost(run, write):
    write("".join(f"{k} |<| |BT| (a {k}) |ET| |,| |BT| (a b) |ET| |>|\n" for k in "xy"), "pairs.klp")
    write(json.dumps(kelpy.BestPairwiseAlignmentKernel(kelpy.SubTreeKernel(), c=50).to_spec()), "spec.json")
    run("train pairs.klp --kernel spec.json -o model")
    assert kelpy.load("model").C == 3


def test_labels_keep_their_text_and_stay_text(run, write):
    write('label,text\n+1,AAAA\n007,CCCC\n1.50,GGGG\n"=a;@b",TTTT\n', "odd.csv")
    run("train odd.csv --kernel seqk --normalize -o model")
    printed = run("predict model odd.csv --scores")
    assert columns(printed)["prediction"] == ["+1", "007", "1.50", "'=a;@b"]
    assert '"score_=a;@b"' in printed


def test_a_model_reads_molecules_as_it_did_in_training(run, write):
    run("train ions.csv --label charge --representation smiles --kernel wl --atom-label full -o model")
    write("[Fe+3]\n[Fe+2]\n", "new.smi")
    write("Canonical_SMILES\n[Fe+3]\n[Fe+2]\n", "new.csv")
    for file in "new.smi", "new.csv --representation canonical_smiles":
        assert columns(run(f"predict model {file}"))["prediction"] == ["three", "two"]
    assert "--atom-label full" in run("predict model new.smi --atom-label element", status=2)

    model = kelpy.load("model")
    assert model.predict([{"smiles": kelpy.Graph.from_smiles("[Fe+2]", atom_label="full")}]) == "two"
    for bare in "[Fe+2]", kelpy.Graph.from_smiles("[Fe+2]"):
        with pytest.raises(ValueError, match="atom_label='full'"):
            model.predict([{"smiles": bare}])


def test_the_reasons_name_the_deciding_part_and_add_up_to_the_score(run):
    run("train trees.txt --kernel sstk --normalize -o model")
    found = columns(run("predict model trees.txt --scores --explain --reasons 2"))
    for row, label in enumerate(found["prediction"]):
        assert f"({label} a b)" in found["reason_1"][row]
        total = sum(float(found[name][row]) for name in ("share_1", "share_2", "rest", "intercept"))
        assert total == pytest.approx(float(found[f"score_{label}"][row]))


def test_a_regressors_reasons_may_be_fewer_than_were_asked_for(run):
    run("train targets.csv --label y --kernel linear --regression -o model")
    found = columns(run("predict model targets.csv --explain --reasons 4"))
    assert {found[f"reason_{rank}"][0] for rank in (1, 2, 3)} == set("abc")
    assert set(found["reason_4"]) == set(found["share_4"]) == {""}
    parts = np.array([found[name] for name in ("share_1", "share_2", "share_3", "rest", "intercept")], float)
    assert parts.sum(axis=0) == pytest.approx(np.array(found["prediction"], float))


def test_a_model_from_python_predicts(run):
    trees = kelpy.read("trees.txt")
    model = KernelClassifier(kelpy.SubSetTreeKernel())
    kelpy.save(model.fit(trees, [5, 6, 7] * 4), "numbers")
    kelpy.save(model.fit(trees, [[1, 1], [0, 1], [0, 0]] * 4), "several")
    assert columns(run("predict numbers trees.txt"))["prediction"][:3] == ["5", "6", "7"]
    assert columns(run("predict several trees.txt"))["prediction"][:3] == ["0 1", "1", ""]


@pytest.mark.parametrize("trainer", ["shell", "python"])
def test_a_table_is_cut_to_the_training_columns(trainer, run):
    frame = pd.DataFrame(POINTS, columns=list("aBc"))
    model = KernelClassifier(kelpy.LinearKernel().normalized(), C=3).fit(frame, CLASSES)
    if trainer == "shell":
        run("train classes.csv --label y --kernel linear --normalize -o model")
    else:
        kelpy.save(model, "model")
    frame.assign(weight=70)[["c", "weight", "B", "a"]].to_csv("more.csv", index=False)
    found = np.array(columns(run("predict model more.csv --scores"))["score_low"], float)
    assert found == pytest.approx(model.decision_function(frame), abs=0.01)
    frame[["a", "B"]].to_csv("fewer.csv", index=False)
    assert "lacks the column 'c'" in run("predict model fewer.csv", status=2)


def test_a_table_reaches_a_frames_model_with_its_names(run):
    frame = pd.DataFrame(POINTS, columns=list("abc"))
    kernel = kelpy.SemanticKernel(proximity=np.diag([1.0, 2, 9]), terms=list("cab"))
    model = KernelClassifier(kernel).fit(frame, CLASSES)
    kelpy.save(model, "model")
    found = np.array(columns(run("predict model classes.csv --scores"))["score_low"], float)
    assert_close(found, model.decision_function(frame))


def test_a_sparse_file_may_lack_a_feature(run, write):
    write("no 1:-1 2:1\nyes 1:1 2:1\n", "train.svm")
    write("no 1:3\n", "test.svm")
    run("train train.svm --kernel linear -o model")
    assert columns(run("predict model test.svm"))["prediction"] == ["yes"]


def test_the_refusal_of_a_large_matrix_names_the_flag_that_works(run, write, monkeypatch):
    write("a 1:1\nb 1:-1\n" * 1500, "many.svm")
    monkeypatch.setattr(_memory, "available_memory", lambda: 60e6)
    assert "pass --solver linear" in run("train many.svm --kernel linear -o model", status=2)
    assert "from 3,000 samples" in run("train many.svm --kernel linear --solver linear -o model")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train trees.txt --kernel stk", "-o"),
        ("train trees.txt --kernel stk -o trees.txt", "would overwrite the input"),
        ("train trees.txt --kernel stk -o .", "is a folder"),
        ("train trees.txt --kernel stk -o absent/new", "No such folder"),
        ("train trees.txt --kernel stk -o new -C 1,x", "-C must be"),
        ("train trees.txt --kernel stk -o new --set lam=0.5,2", "lam must be"),
        ("train trees.txt --kernel stk -o new --epsilon 1", "is for --regression"),
        ("train trees.txt --kernel stk -o new --regression", "trees.txt: sample 0 has no regression target"),
        ("train trees.txt --kernel costs.json -o new", "several costs"),
        ("train targets.csv --label y --kernel linear -o new", "pass --regression"),
        ("evaluate targets.csv --label y --kernel linear --regression --folds 41", "lower --folds"),
        ("evaluate bad.csv --label charge --representation smiles --kernel wl --folds 2", "bad.csv, row 7 "),
        (
            "train bad.csv --label charge --representation smiles --kernel wl --folds 2 -C 1,2 -o new",
            "row 7 ",
        ),
        ("predict regressor ions.csv", "ions.csv, row 1 "),
        ("predict regressor targets.csv --scores", "is for a classifier"),
        ("predict regressor targets.csv -o targets.csv", "would overwrite the input"),
        ("predict trees.txt trees.txt", "not a kelpy model"),
        ("predict kernel trees.txt", "cannot predict"),
        ("predict unfitted trees.txt", "before it was fitted"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(command, cause, run, write):
    write(MOLECULES + "c,C1C,two\n", "bad.csv")
    write(json.dumps({"cp": 1, "cn": 2, "kernel": {"kernelType": "stk"}}), "costs.json")
    kelpy.save(kelpy.LinearKernel(), "kernel")
    kelpy.save(KernelClassifier(kelpy.LinearKernel()), "unfitted")
    if "regressor" in command:
        run("train targets.csv --label y --kernel linear --regression -o regressor")
    [line] = run(command, status=2).splitlines()
    assert cause in line
    assert not Path("new").exists()


@pytest.fixture
def warnings_of(run, capsys):
    def warnings_of(command):
        assert main(command.split()) == 0
        return capsys.readouterr().err

    return warnings_of


@pytest.mark.filterwarnings("always::UserWarning")
def test_another_shape_than_the_models_is_warned_of(run, write, warnings_of):
    write("label,deep,flat\nx,(a (b c)),(a b c)\ny,(a (d e)),(a d e)\n", "shapes.csv")
    run("train shapes.csv --kernel sstk --representation deep -o model")
    assert "trained on 'deep'" in warnings_of("predict model shapes.csv --representation flat")
    assert warnings_of("predict model shapes.csv --representation DEEP") == ""


def test_a_table_of_smiles_is_evaluated_on_a_file_of_molecules(run, write):
    write("smiles,kind\nCCO,alcohol\nCCN,amine\n", "train.csv")
    write("smiles kind\nCCCO alcohol\nCCCN amine\n", "test.smi")
    report = run("evaluate train.csv test.smi --label kind --representation smiles --kernel wl")
    assert figure("accuracy", report) == 1


def test_an_empty_target_is_named_by_its_row(run, write):
    write("smiles,y\nCCO,1.5\nCCN,\nCCC,2\n", "gaps.csv")
    error = run(
        "train gaps.csv --label y --representation smiles --regression --kernel wl -o model", status=2
    )
    assert "gaps.csv, row 2 (sample 1): its label is empty" in error


@pytest.mark.filterwarnings("always::UserWarning")
def test_names_taken_for_labels_are_warned_of(write, warnings_of):
    write("".join(f">peak {k}\nACGT{'A' * k}\n" for k in range(10)), "peaks.fasta")
    assert "the whole header is the label" in warnings_of("train peaks.fasta --kernel seqk -o model")


def test_slow_explanations_show_their_progress(run, warnings_of, monkeypatch):
    run("train trees.txt --kernel sstk -o model")
    monkeypatch.setattr("kelpy.engine.progress.PATIENCE", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert "samples/s" in warnings_of("predict model trees.txt --explain")
