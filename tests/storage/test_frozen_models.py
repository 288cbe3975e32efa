"""The files of version 2 still open, and a damaged one gets a FormatError.

Never write the files in data/models-v2 again: users hold ones like them.
"""

import contextlib
import copy
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, assert_close
from saved_files import zipped
from scipy import sparse

import kelpy
from kelpy._errors import InputError

FOLDER = DATA / "models-v2"
METHODS = {
    "kernel": "gram",
    "index": "gram",
    "latent": "transform",
    "feature-mapper": "transform",
    "graph-mapper": "transform",
    "gram-transformer": "transform",
    "classifier": "decision_function",
    "linear-classifier": "decision_function",
    "regressor": "predict",
}
EXAMPLES = [
    example | {"graph": kelpy.Graph([(0, 1), (1, k % 3)], "CON"), "pair": ("(a b)", f"(a c{k % 2})")}
    for k, example in enumerate(kelpy.read(DATA / "examples.klp"))
]
FRAME = pd.DataFrame({"a": [1.0, 2, 0], "b": [0.0, 1, 5]})
ODD_VALUES = [
    *(
        None,
        "",
        "x",
        "-1",
        "0",
        "1",
        "nan",
        "9" * 30,
        "O",
        "<U1",
        "<i4",
        "os.system",
        "Index",
        "LinearKernel",
    ),
    *(3, True, [], {}, ["list"], ["tuple"], ["mapping"], ["int", "-1"], ["float", "inf"], ["shared", "0"]),
    *({"start": 0, "stop": 8}, {"start": -8, "stop": 10**12}),
]


def answer(name, thing):
    result = getattr(thing, METHODS[name])(FRAME if name == "latent" else EXAMPLES)
    return result.toarray() if sparse.issparse(result) else result


def expected(name):
    return json.loads((FOLDER / "answers.json").read_text())[name]


def members(name):
    with zipfile.ZipFile(FOLDER / f"{name}.kelpy") as archive:
        return json.loads(archive.read("model.json")), archive.read("data.bin")


def packed(content, data):
    return zipped({"model.json": json.dumps(content), "data.bin": data})


def places(item):
    """Each list in the JSON, with each of its positions."""
    if isinstance(item, list):
        for position, part in enumerate(item):
            yield item, position
            yield from places(part)


@pytest.mark.parametrize("name", METHODS)
def test_a_file_gives_the_answers_of_the_model_that_was_saved(name):
    assert_close(answer(name, kelpy.load(FOLDER / f"{name}.kelpy")), expected(name))


def test_a_latent_model_of_release_1_opens():
    images = json.loads((DATA / "release-1/record.json").read_text())["images"]
    assert_close(kelpy.load(DATA / "release-1/latent.kelpy").transform(EXAMPLES), images)


@pytest.mark.parametrize("name", METHODS)
def test_damaged_bytes_get_an_error_or_change_nothing(name, rng, write):
    whole = (FOLDER / f"{name}.kelpy").read_bytes()
    n_refused = 0
    for _ in range(40):
        at = rng.choice([rng.randrange(len(whole)), len(whole) - rng.randrange(1, 130)])  # or in its index
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        damaged = rng.choice([flipped, flipped, whole[:at], whole[:at] + whole[at + 1 :]])
        try:
            loaded = kelpy.load(write(damaged))
        except kelpy.FormatError:
            n_refused += 1
        else:
            assert_close(answer(name, loaded), expected(name))
    assert n_refused > 15


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", METHODS)
def test_edited_content_gets_an_error_or_a_model_that_works(name, rng, write):
    """The checksums are right here, so only the loader's own checks stand in the way."""
    original, data = members(name)
    n_refused = 0
    for _ in range(60):
        content = copy.deepcopy(original)
        edited = bytearray(data)
        spots = list(places(content["model"]))
        owner, position = rng.choice(spots)
        other, other_position = rng.choice(spots)
        match rng.randrange(4):
            case 0:
                del owner[position]
            case 1:
                owner[position] = copy.deepcopy(other[other_position])
            case 2 if edited:
                edited[rng.randrange(len(edited))] = rng.randrange(256)
            case _:
                owner[position] = rng.choice(ODD_VALUES)
        try:
            loaded = kelpy.load(write(packed(content, edited)))
        except kelpy.FormatError:
            n_refused += 1
            continue
        with contextlib.suppress(InputError):  # such as a representation that the examples lack
            assert isinstance(answer(name, loaded), np.ndarray)
    assert n_refused > 15


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "version 3, which needs a newer kelpy"),
        ({"format": "spreadsheet"}, "not a kelpy model"),
        ({"model": ["list"]}, "out of place"),
        ({"model": ["object", "Popen", ["list", ["mapping"], None]]}, "no class has the name 'Popen'"),
        ({"shared": [["list", *[{"start": 0, "stop": 8}] * 1000]]}, "overlaps"),
        ({"shared": [["list", ["shared", "0"]]]}, "out of place"),
    ],
)
def test_other_content_is_named(change, cause, write):
    content, data = members("classifier")
    with pytest.raises(kelpy.FormatError, match=cause):
        kelpy.load(write(packed(content | change, data)))


@pytest.mark.parametrize("name", ["classifier", "linear-classifier", "regressor"])
@pytest.mark.parametrize("key", ["weights", "intercepts"])
@pytest.mark.parametrize("spoil", [lambda array: array[1:], lambda array: array * np.nan])
def test_numbers_that_do_not_fit_the_model_are_refused(name, key, spoil, tmp_path, monkeypatch):
    model = kelpy.load(FOLDER / f"{name}.kelpy")
    fit = model._stored_fit()
    monkeypatch.setattr(model, "_stored_fit", lambda: fit | {key: spoil(fit[key])})
    kelpy.save(model, tmp_path / "model")
    with pytest.raises(kelpy.FormatError, match=f"the {key} must be finite numbers, in the shape"):
        kelpy.load(tmp_path / "model")


def test_endless_nesting_is_refused(write):
    with pytest.raises(kelpy.FormatError, match="corrupt"):
        kelpy.load(write(zipped({"model.json": "[" * 10**6, "data.bin": b""})))
