import copy
import gzip
import pickle

import numpy as np
import pytest

import kelpy
from kelpy import WordVectors

WORDS, MATRIX = ("cat::n", "#", "café"), np.array([[0.5, -1, 2], [0, 1e-3, 3], [4, 5, 6]], np.float32)
GLOVE = "cat::n 0.5 -1 2\n# 0 1e-3 3\ncafé 4 5 6\n"
TEXTS = {
    "glove": GLOVE,
    "word2vec": f"3 3\n{GLOVE}",
    "wordspace": "3 3\ncat::n\t1.0\t0\t0.5,-1,2\n#\t1.0\t0\t0,1E-3,3\ncafé\t1.0\t0\t4,5,6\n",
}


def binary(after_record=b"\n"):
    records = (
        word.encode() + b" " + row.astype("<f4").tobytes() for word, row in zip(WORDS, MATRIX, strict=True)
    )
    return b"3 3\n" + b"".join(record + after_record for record in records)


def assert_whole(vectors):
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize("name", TEXTS)
def test_text_files_as_people_save_them(write, name, saved):
    assert_whole(WordVectors.read(write(saved(TEXTS[name]))))


@pytest.mark.parametrize(
    "content", [binary(), binary(b""), gzip.compress(binary())], ids=["newlines", "none", "gzip"]
)
def test_binary_files(write, content):
    assert_whole(WordVectors.read(write(content)))


def test_gensims_vectors_and_files(tmp_path):
    model = pytest.importorskip("gensim.models").KeyedVectors(3)
    model.add_vectors(WORDS, MATRIX)
    assert_whole(WordVectors.from_gensim(model))
    for is_binary in True, False:
        model.save_word2vec_format(tmp_path / "vectors", binary=is_binary)
        assert_whole(WordVectors.read(tmp_path / "vectors"))


@pytest.mark.parametrize("content", [GLOVE, binary()], ids=["text", "binary"])
def test_only_the_words_needed(write, content):
    vectors = WordVectors.read(write(content), words=["LEX##Café::n", "cat::v"])
    assert (vectors.words, vectors.matrix.tolist()) == (("café",), [[4, 5, 6]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1 2 3\nb 1 2\n", "line 2: 'b' has 2 values, where 3"),
        ("a 1 2\nb 1 2 3\n", "line 2: 'b' has 3 values, where 2"),
        ("a 1 2\nb 1 nan\n", "line 2: 'nan' is not a finite"),
        ("a 1 2\nb 1 0,5\n", "line 2: .*with a point"),
        ("3 2\na 1 2\n", "line 1: the header gives 3 words"),
        (GLOVE.encode("latin-1"), "line 3: .*encoding"),
        (binary()[:-5], "record 3 of 3 is cut short"),
        (b"3\x1e" + binary()[2:], "line"),
        (b"2" + binary()[1:], "more after the 2 records"),
        (binary(b"")[:-4] + np.float32("inf").tobytes(), "record 3 .*not finite"),
        ("", "no vectors"),
    ],
)
def test_a_bad_file_names_the_place(write, content, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        WordVectors.read(write(content))


def test_vectors_are_immutable_and_shared():
    matrix = MATRIX.copy()
    vectors = WordVectors(WORDS, matrix)
    matrix[:] = 0
    assert copy.deepcopy(vectors) is vectors
    for twin in vectors, pickle.loads(pickle.dumps(vectors)):
        assert_whole(twin)
        assert not twin.matrix.flags.writeable
