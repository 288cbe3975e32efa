"""A model warns of new samples that are unlike its training samples in kind."""

import pytest

import kelpy
from kelpy.sklearn import KernelClassifier, KernelRegressor

pytestmark = pytest.mark.filterwarnings("error")
each_solver = pytest.mark.parametrize("solver", ["kernel", "linear"])
TEXTS = ["a fine film", "a dull film", "dull acting"]
WORDS = [text.split() for text in TEXTS]


@each_solver
def test_molecules_with_other_atom_labels_are_warned_of(solver):
    molecules = [kelpy.Graph.from_smiles(text, atom_label="full") for text in ("CCO", "CCC", "CCN")]
    model = KernelRegressor(kelpy.WeisfeilerLehmanKernel(), solver=solver).fit(molecules, [-5, 2, -4])
    model.predict(molecules)
    with pytest.warns(UserWarning, match="intercept alone for 2 of 3 samples, such as sample 1.*atom_label"):
        predictions = model.predict([molecules[0], "CCO", "CCC"])
    assert predictions[1:].tolist() == [model.intercept_[0]] * 2


@each_solver
def test_a_sequence_without_a_window_is_warned_of(solver):
    kernel = kelpy.GappedKmerKernel(length=5, n_informative=3).normalized()
    model = KernelClassifier(kernel, solver=solver).fit(["ACGTACGT", "TTTTGGGG"], [0, 1])
    with pytest.warns(UserWarning, match="intercept alone for 1 of 2"):
        model.predict(["ACGTAC", "ACG"])


def test_a_model_of_a_constant_does_not_warn():
    model = KernelRegressor(kelpy.SequenceKernel()).fit(["ab", "ba"], [3, 3])
    assert model.predict(["abc"]) == pytest.approx(3)


def test_a_vector_at_the_origin_is_not_warned_of():
    model = KernelRegressor(kelpy.LinearKernel(), C=9, epsilon=0).fit([[1], [2]], [3, 5])
    assert model.predict([[0]]) == pytest.approx(1)


@each_solver
@pytest.mark.parametrize(
    ("old", "new", "remedy"), [(WORDS, TEXTS, "split each text"), (TEXTS, WORDS, "as one string")]
)
def test_words_and_characters_are_not_mixed_in_silence(old, new, remedy, solver, tmp_path):
    kernel = kelpy.SequenceKernel("text").normalized()
    model = KernelClassifier(kernel, solver=solver).fit([{"text": text} for text in old], [1, 0, 0])
    kelpy.save(model, tmp_path / "model")
    for own in model, kelpy.load(tmp_path / "model"):
        assert own.predict([{"text": old[0]}]) == 1
        with pytest.warns(UserWarning, match=remedy):
            own.predict([{"text": new[0]}])


def test_a_list_of_letters_is_like_a_string():
    model = KernelClassifier(kelpy.SequenceKernel()).fit([list("GATT"), list("CCGC")], [0, 1])
    assert model.predict(["GATT", "CCGC"]).tolist() == [0, 1]
