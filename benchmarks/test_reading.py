"""Each reader beside `str.split` on the same text, and LIBSVM's beside scikit-learn's too."""

import gc
import gzip
import itertools
import statistics

import numpy as np
import pytest
from measuring import format_seconds, timed
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from workloads import library_sequences, library_trees

import kelpy

ROUNDS = 5
PUBLIC_FILES = {
    "klp": "questions/train_5500.coarse.klp.gz",
    "klp-sequences": "reviews/sequenceTrain.txt",
    "conllu": "ud/en_ewt-ud-dev.conllu.gz",
    "brackets": "gum/gum.ptb.gz",
    "fasta": "fasta/1.1.train.fasta",
    "semeval": "relations/TRAIN_FILE.TXT",
    "table-of-molecules": "molecules/ESOL.csv",
}
VECTOR_FILES = {"klp": "questions/wordspace.txt.gz", "fasttext": "vectors/lee_fasttext.vec"}


def split(path, separator=None):
    with open(path, encoding="utf-8") as file:
        return [line.split(separator) for line in file]


@pytest.fixture
def beside(benchmark, report):
    """Time a reader and a yardstick in turns. Report the ratio of their medians, and return both results."""

    def beside(path, ours, theirs, name="str.split"):
        our_runs, their_runs = [], []

        def run_theirs():
            their_runs.append(timed(theirs)[1])

        benchmark.pedantic(lambda: our_runs.append(timed(ours)[1]), setup=run_theirs, rounds=ROUNDS)
        seconds = statistics.median(our_runs)
        ratio = seconds / statistics.median(their_runs)
        speed = path.stat().st_size / 1e6 / seconds
        report(f"{ratio:.2f} times as long as {name}; {format_seconds(seconds)}, {speed:.0f} MB/s")
        return ours(), theirs()

    # Both sides set off the garbage collector, which must not walk what earlier benchmarks have left.
    gc.collect()
    gc.freeze()
    yield beside
    gc.unfreeze()


@pytest.fixture
def unpacked(data, tmp_path):
    """A public file's plain copy, since unpacking would be much of both sides' time."""

    def unpacked(name):
        path = data.path(name)
        if path.suffix != ".gz":
            return path
        copy = tmp_path / path.stem
        copy.write_bytes(gzip.decompress(path.read_bytes()))
        return copy

    return unpacked


@pytest.fixture(scope="module")
def libsvm_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("libsvm") / "vectors"
    rows = sparse.random(10_000, 2000, 0.025, random_state=np.random.default_rng(0))
    dump_svmlight_file(rows, np.ones(rows.shape[0]), str(path))
    return path


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_a_public_file(beside, unpacked, name):
    path = unpacked(PUBLIC_FILES[name])
    separator = "," if path.suffix == ".csv" else None
    samples, lines = beside(path, lambda: kelpy.read(path), lambda: split(path, separator))
    assert 0 < len(samples) <= len(lines)


@pytest.mark.parametrize("name", ["klp", "conllu"])
def test_reading_and_building_one_shape(beside, unpacked, name):
    """These readers build a tree when it is first used, which hashing does."""
    path = unpacked(PUBLIC_FILES[name])
    distinct, lines = beside(path, lambda: set(kelpy.read(path).column("grct")), lambda: split(path))
    assert 0 < len(distinct) <= len(lines)


@pytest.mark.parametrize("name", VECTOR_FILES)
def test_word_vectors(beside, unpacked, name):
    path = unpacked(VECTOR_FILES[name])
    separator = "," if name == "klp" else None
    vectors, lines = beside(path, lambda: kelpy.WordVectors.read(path), lambda: split(path, separator))
    assert 0 < len(vectors.words) < len(lines)


def test_svmlight_tk(beside, tmp_path):
    trees = [tree for tree in library_trees() if not set(str(tree)) & set("\\|")]  # it has no escapes
    path = tmp_path / "trees"
    path.write_text("".join(f"+1 |BT| {tree} |ET| 1:0.5 7:{tree.n_nodes} |EV|\n" for tree in trees), "utf-8")
    samples, _ = beside(path, lambda: kelpy.read(path), lambda: split(path))
    assert list(samples.column("0")) == trees


def test_labelled_brackets(beside, tmp_path):
    path = tmp_path / "trees"
    path.write_text("".join(f"code\t{tree}\n" for tree in library_trees()), "utf-8")
    samples, _ = beside(path, lambda: kelpy.read(path), lambda: split(path))
    assert list(samples) == library_trees()


def test_libsvm(beside, libsvm_file):
    samples, lines = beside(libsvm_file, lambda: kelpy.read(libsvm_file), lambda: split(libsvm_file))
    assert [1 + len(vector) for vector in samples] == list(map(len, lines))


def test_libsvm_beside_scikit_learn(beside, libsvm_file):
    samples, (rows, _) = beside(
        libsvm_file, lambda: kelpy.read(libsvm_file), lambda: load_svmlight_file(libsvm_file), "scikit-learn"
    )
    assert list(itertools.chain.from_iterable(map(dict.values, samples))) == rows.data.tolist()


def test_a_table_of_numbers(beside, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(10_000, 20)).round(6)
    path = tmp_path / "numbers.csv"
    np.savetxt(path, matrix, "%.6f", ",", header=",".join(f"x{k}" for k in range(20)), comments="")
    samples, _ = beside(path, lambda: kelpy.read(path), lambda: split(path, ","))
    assert [list(row.values()) for row in samples] == matrix.tolist()


def test_a_table_of_texts(beside, tmp_path):
    texts = [" ".join(filter(str.isidentifier, ["def", *words])) for words in library_sequences()] * 5
    path = tmp_path / "texts.tsv"
    path.write_text("label\ttext\n" + "".join(f"code\t{text}\n" for text in texts), "utf-8")
    samples, _ = beside(path, lambda: kelpy.read(path), lambda: split(path))
    assert list(samples.column("text")) == texts
