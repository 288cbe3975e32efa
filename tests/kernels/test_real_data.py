"""The kernels and readers on real data that every user has: the standard library's, and our dependencies'.

The oracles are the plain definitions, and what RDKit, scikit-learn, gensim and pandas compute.
"""

import functools
import itertools
import re
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pandas as pd
import plain
import plain_graphs
import plain_kmers
import pytest
from helpers import assert_close, assert_feature_products
from rdkit import Chem, DataStructs, RDConfig
from rdkit.Chem import rdFingerprintGenerator
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import pairwise
from sklearn.svm import SVC

import kelpy
from kelpy.cli.demo import library_functions
from kelpy.sklearn import KernelClassifier, KernelRegressor

NCI = Path(RDConfig.RDDataDir, "NCI")  # compounds of the National Cancer Institute
DECAYS = {"lam": 0.7, "mu": 0.45, "terminal_factor": 0.8}


@pytest.fixture(scope="module")
def functions():
    return [function.tree for function in itertools.islice(library_functions(), 1500)]


@pytest.fixture(scope="module")
def sentences():
    """The words of the sentences in Python's language reference."""
    text = " ".join(topics[topic] for topic in sorted(topics))
    found = re.findall(r"(?<=\. )[A-Z][a-z]*(?:\s+[a-z]+,?){4,}(?=\.)", " ".join(text.split()))
    return [sentence.lower().replace(",", "").split() for sentence in dict.fromkeys(found)]


@pytest.fixture(scope="module")
def compounds():
    """The SMILES and polar surface areas of the first compounds that RDKit accepts."""
    table = pd.read_csv(NCI / "first_5k.tpsa.csv", skiprows=1, names=["smiles", "area"], nrows=1000)
    return table[[Chem.MolFromSmiles(smiles) is not None for smiles in table.smiles]]


def gensims_file(name):
    return pytest.importorskip("gensim.test.utils").datapath(name)


def assert_defined(kernel, definition, samples, rng, n_pairs=60):
    """Some values of the whole matrix, which is large enough for the fast paths, against the definition."""
    gram = kernel.gram(samples)
    rows = rng.choices(range(len(samples)), k=n_pairs)
    columns = rng.choices(range(len(samples)), k=n_pairs)
    expected = [definition(samples[row], samples[column]) for row, column in zip(rows, columns, strict=True)]
    assert np.count_nonzero(expected) > n_pairs / 4
    assert_close(gram[rows, columns], expected)


@pytest.mark.parametrize(
    ("cls", "definition", "parameters"),
    [
        (kelpy.SubTreeKernel, plain.subtree, {"lam": 0.7}),
        (kelpy.SubSetTreeKernel, plain.subset_tree, {"lam": 0.3}),
        (kelpy.PartialTreeKernel, plain.partial_tree, DECAYS | {"max_length": 3}),
    ],
)
def test_a_tree_kernel_on_functions(cls, definition, parameters, functions, rng):
    trees = [tree for tree in functions if tree.n_nodes <= 100]
    assert_defined(cls(**parameters), functools.partial(definition, **parameters), trees, rng)


@pytest.mark.parametrize(
    "kernel", [kelpy.SubSetTreeKernel(lam=0.3), kelpy.PartialTreeKernel(**DECAYS, max_length=4)], ids=repr
)
def test_the_features_of_functions_give_the_walks_values(kernel, functions):
    trees = [tree for tree in functions if tree.n_nodes <= 30][:200]
    assert_feature_products(kernel, trees[:150], trees[130:], kernel.gram)


def test_functions_survive_a_file_of_trees(functions, write):
    path = write("".join(f"{tree}\n" for tree in functions))
    assert list(kelpy.read(path, format="brackets")) == functions


def test_the_sequence_kernel_on_sentences(sentences, rng):
    parameters = {"lam": 0.7, "max_length": 3}
    short = [words for words in sentences if len(words) <= 12]
    definition = functools.partial(plain.sequence, **parameters)
    assert_defined(kelpy.SequenceKernel(**parameters), definition, short, rng)


def test_the_features_of_sentences_give_the_recursions_values(sentences):
    kernel = kelpy.SequenceKernel(lam=0.7, min_length=2, max_length=4)
    assert_feature_products(kernel, sentences[:150], sentences[130:200], kernel.gram)


def test_gapped_kmers_on_the_letters_of_sentences(sentences, rng):
    parameters = {"length": 5, "n_informative": 3}
    texts = ["".join(words).upper() for words in sentences]
    definition = functools.partial(plain_kmers.gapped, **parameters)
    assert_defined(kelpy.GappedKmerKernel(**parameters), definition, texts, rng)


def test_the_smoothed_kernel_with_glove_vectors(sentences, rng):
    vectors = kelpy.WordVectors.read(gensims_file("test_glove.txt"))
    trees = [kelpy.Tree("S", [kelpy.Tree("W", [word]) for word in words[:6]]) for words in sentences]
    kernel = kelpy.SmoothedPartialTreeKernel(similarity=kelpy.LexicalSimilarity(vectors), **DECAYS)
    definition = functools.partial(plain.partial_tree, sigma=plain.lexical(vectors), **DECAYS)
    assert_defined(kernel, definition, trees, rng)
    assert (kernel.gram(trees[:20]) > kelpy.PartialTreeKernel(**DECAYS).gram(trees[:20]) + 1e-6).any()


@pytest.mark.parametrize(("name", "binary"), [("lee_fasttext.vec", False), ("euclidean_vectors.bin", True)])
def test_word_vectors_are_read_as_gensim_reads_them(name, binary):
    path = gensims_file(name)
    theirs = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(path, binary=binary)
    ours = kelpy.WordVectors.read(path)
    assert list(ours.words) == theirs.index_to_key
    np.testing.assert_array_equal(ours.matrix, theirs.vectors)


def test_the_latent_kernel_on_news_is_the_truncated_svd():
    articles = Path(gensims_file("lee_background.cor")).read_text(encoding="utf-8").splitlines()
    counts = CountVectorizer(stop_words="english", min_df=3).fit_transform(articles)
    training, new = counts[:250], counts[250:]
    directions = np.linalg.svd(training.toarray(), full_matrices=False)[2][:20]
    projected = new @ directions.T
    kernel = kelpy.LatentSemanticKernel(kelpy.LinearKernel(), n_components=20).fit(training)
    np.testing.assert_allclose(kernel.gram(new), projected @ projected.T, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("cls", "definition", "parameters"),
    [
        (kelpy.WeisfeilerLehmanKernel, plain.weisfeiler_lehman, {"n_iter": 3, "edge_labels": True}),
        (kelpy.ShortestPathKernel, plain.shortest_path, {}),
        (kelpy.NeighborhoodPairsKernel, plain_graphs.neighborhood_pairs, {"radius": 1, "distance": 3}),
    ],
)
def test_a_graph_kernel_on_compounds(cls, definition, parameters, compounds, rng):
    graphs = [kelpy.Graph.from_smiles(smiles) for smiles in compounds.smiles]
    assert_defined(cls(**parameters), functools.partial(definition, **parameters), graphs, rng, n_pairs=30)


def test_tanimoto_on_fingerprints_is_rdkits(compounds):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    prints = [generator.GetFingerprint(Chem.MolFromSmiles(smiles)) for smiles in compounds.smiles]
    expected = [DataStructs.BulkTanimotoSimilarity(each, prints) for each in prints]
    assert_close(kelpy.TanimotoKernel(kelpy.LinearKernel()).gram(prints), expected)


def test_an_sdf_has_rdkits_atoms_bonds_and_properties():
    path = NCI / "first_200.props.sdf"
    molecules = list(Chem.SDMolSupplier(str(path)))
    data = kelpy.read(path, label="AMW")
    assert data.targets.tolist() == [float(molecule.GetProp("AMW")) for molecule in molecules]
    for graph, molecule in zip(data, molecules, strict=True):
        assert list(graph.node_labels) == [atom.GetSymbol() for atom in molecule.GetAtoms()]
        assert len(graph.edges) == molecule.GetNumBonds()


def test_a_table_of_compounds_trains_a_model_of_their_polar_surface(compounds, tmp_path):
    """That area is a sum over the atoms' surroundings, so the unnormalized kernel should learn it."""
    compounds.to_csv(tmp_path / "areas.csv", index=False)
    data = kelpy.read(tmp_path / "areas.csv", label="area")
    assert data.targets.tolist() == compounds.area.tolist()
    model = KernelRegressor(kelpy.WeisfeilerLehmanKernel("smiles", n_iter=1, edge_labels=True))
    kelpy.save(model.fit(data[::2], data.targets[::2]), tmp_path / "model.kelpy")
    assert kelpy.load(tmp_path / "model.kelpy").score(data[1::2], data.targets[1::2]) > 0.9


def test_digits_from_a_libsvm_file_get_scikit_learns_values_and_predictions(tmp_path):
    pixels, digits = datasets.load_digits(return_X_y=True)
    datasets.dump_svmlight_file(pixels, digits, str(tmp_path / "digits.svm"), zero_based=False)
    data = kelpy.read(tmp_path / "digits.svm")
    kernel = kelpy.RbfKernel(kelpy.LinearKernel(), gamma=0.002)
    assert_close(kernel.gram(data), pairwise.rbf_kernel(pixels, gamma=0.002))

    is_three = digits == 3
    ours = KernelClassifier(kernel, C=2).fit(data[:1000], is_three[:1000])
    theirs = SVC(gamma=0.002, C=2).fit(pixels[:1000], is_three[:1000])
    assert ours.predict(data[1000:]).tolist() == theirs.predict(pixels[1000:]).tolist()
