"""What release 1 offered still works, and what it stored still opens.

The files in data/release-1 were written by that release. Never write them again.
"""

import functools
import importlib
import inspect
import json
import pickle
import re

import pytest
from helpers import DATA, assert_close

import kelpy
from kelpy.cli import main
from kelpy.engine.files.partial_file import PartialFile

RELEASE = DATA / "release-1"
RECORD = json.loads((RELEASE / "record.json").read_text())
EXAMPLES = kelpy.read(DATA / "examples.klp")
KERNELS = pickle.loads((RELEASE / "kernels.pickle").read_bytes())


def named_parameters(thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):  # an attribute, or a built-in method
        return []
    return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


@pytest.mark.parametrize("module", ["kelpy", "kelpy.sklearn", "kelpy.plot", "kelpy.dask"])
def test_every_call_is_still_valid(module):
    recorded = {
        key.partition(":")[2]: parameters
        for key, parameters in RECORD["surface"].items()
        if key.startswith(f"{module}:")
    }
    assert recorded
    for path, before in recorded.items():
        thing = functools.reduce(getattr, path.split("."), importlib.import_module(module))
        now = {p.name: (position, p) for position, p in enumerate(named_parameters(thing))}
        for position, (name, kind, default) in enumerate(before):
            if kind.startswith("VAR"):
                continue
            assert name in now, f"{path} lost {name}"
            new_position, parameter = now.pop(name)
            assert default in (None, repr(parameter.default)), f"{path} changed the default of {name}"
            if kind != "KEYWORD_ONLY":
                assert (new_position, parameter.kind.name) == (position, kind), f"{path} moved {name}"
        assert all(p.default is not p.empty for _, p in now.values()), f"{path} requires more"


@pytest.mark.parametrize("command", RECORD["flags"])
def test_every_flag_is_still_there(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", capsys.readouterr().out)
    assert set(RECORD["flags"][command]) <= set(flags)


def test_the_commands_print_the_same_numbers(capsys):
    path = str(DATA / "examples.klp")
    options = ["--kernel", "ptk", "--representation", "tree", "--set", "lam=0.7", "--normalize"]
    assert main(["gram", path, *options]) == 0
    assert main(["nearest", path, "--against", path, "-k", "2", *options]) == 0
    numbers = re.findall(r"\d+\.?\d*(?:e-?\d+)?", capsys.readouterr().out)
    assert_close(list(map(float, numbers)), RECORD["printed"])


def test_a_spec_gives_the_same_matrix():
    assert_close(kelpy.load_kernel(RECORD["spec"]).gram(EXAMPLES), RECORD["gram"])


def test_a_latent_model_gives_the_same_images():
    model = kelpy.LatentSemanticKernel.load(RELEASE / "latent.kelpy")
    assert_close(model.transform(EXAMPLES), RECORD["images"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickled_models_give_the_same_answers():
    old = pickle.loads((RELEASE / "objects.pickle").read_bytes())
    graphs = [kelpy.Graph([(0, 1), (1, 2)], "OCC")]
    answers = [
        old["classifier"].decision_function(old["examples"]),
        old["svc"].decision_function(EXAMPLES),
        old["transformer"].transform(EXAMPLES),
        old["process"](EXAMPLES),
        old["graphs"].gram(graphs),
        old["mapper"].transform(graphs).toarray(),
        old["pairs"].gram(kelpy.read(DATA / "pairs.klp")),
        old["sets"].gram([[[1.0, 1]]]),
        old["relations"].gram(["<e1>c</e1> in <e2>d</e2>"]),
    ]
    for answer, expected in zip(answers, RECORD["answers"], strict=True):
        assert_close(answer, expected)


@pytest.mark.parametrize("name", KERNELS)
def test_a_pickled_kernel_gives_the_same_matrix(name):
    old = KERNELS[name]
    assert_close(old["kernel"].gram(old["samples"]), old["gram"])


@pytest.mark.parametrize("name", KERNELS)
def test_an_unfinished_gram_file_is_still_recognized(name, tmp_path, monkeypatch):
    """Its progress record names the job by a fingerprint, which no move or new parameter may change."""
    old = KERNELS[name]
    monkeypatch.setattr("kelpy.engine.files.partial_file.SECONDS_BETWEEN_RECORDS", 0)
    monkeypatch.setattr(PartialFile, "finish", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        old["kernel"].gram(old["samples"], out=tmp_path / "K.npy")
    record = json.loads((tmp_path / "K.npy.progress").read_text())
    assert record["job"]["fingerprint"] == old["fingerprint"]
