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
        ("owl\t0,5\t1,5\t2,5\n", "line 1: .*with a point"),
        ("2 2\na 1 2\nb 0.5 2 3\n", "line 3: 'b' has 3 values"),
        (pickle.dumps({"owl": [0.5]}), "pickle.*from_gensim"),
        (b"1 1\ncaf\xe9 " + bytes(4), "record 1 is not utf-8"),
        ("", "no vectors"),
    ],
)
def test_a_bad_file_names_the_place(write, content, cause):
    with pytest.raises(kelpy.FormatError, match=cause):
        WordVectors.read(write(content))


@pytest.mark.parametrize("is_binary", [True, False])
@pytest.mark.parametrize("width", [2, 50])
def test_gensims_words_with_spaces(tmp_path, is_binary, width):
    words = ("owl", "vitamin c", " ", "new york city", "big ben", "at&t inc", "bat")
    matrix = np.arange(len(words) * width, dtype=np.float32).reshape(-1, width) / 2 + 0.5
    model = pytest.importorskip("gensim.models").KeyedVectors(width)
    model.add_vectors(words, matrix)
    model.save_word2vec_format(tmp_path / "vectors", binary=is_binary)
    vectors = WordVectors.read(tmp_path / "vectors")
    assert (vectors.words, vectors.matrix.tolist()) == (words, matrix.tolist())


def test_binary_values_that_hold_spaces_stay_values(write):
    matrix = np.random.default_rng(0).normal(size=(5000, 20)).astype("<f4")
    words = tuple(f"w {k}" if k % 7 == 0 else f"w{k}" for k in range(len(matrix)))
    assert (matrix.view(np.uint8)[:, 0] == ord(" ")).any()
    records = [f"{word} ".encode() + row.tobytes() for word, row in zip(words, matrix, strict=True)]
    vectors = WordVectors.read(write(b"5000 20\n" + b"".join(records)))
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


def test_unusual_binary_values_may_start_with_a_space(write):
    row = b" \0\x80\x7e"
    vectors = WordVectors.read(write(b"2 1\na " + row + b"b " + row))
    assert (vectors.words, vectors.matrix.astype("<f4").tobytes()) == (("a", "b"), row * 2)


def test_a_word_that_ends_in_a_number(write):
    with pytest.warns(UserWarning, match="line 3: a row is too long"):
        vectors = WordVectors.read(write("2 2\nowl 1 2\napollo 11 0.5 4\n"))
    assert (vectors.words, vectors.matrix.tolist()) == (("owl", "apollo 11"), [[1, 2], [0.5, 4]])


@pytest.mark.parametrize("row", [b" 1.5\n", b" " + np.float32(1.5).tobytes()], ids=["text", "binary"])
def test_words_that_are_cut_inside_a_character(write, row):
    words = [b"owl", "café".encode()[:-1], "日本".encode()[:-1], "日本語".encode()[:-2]]
    with pytest.warns(UserWarning, match="ends inside a character.*first of 3"):
        vectors = WordVectors.read(write(b"4 1\n" + b"".join(word + row for word in words)))
    assert vectors.words == ("owl", "caf\ufffd", "日\ufffd", "日本\ufffd")
    assert vectors.matrix.tolist() == [[1.5]] * 4


def test_vectors_are_immutable_and_shared():
    matrix = MATRIX.copy()
    vectors = WordVectors(WORDS, matrix)
    matrix[:] = 0
    assert copy.deepcopy(vectors) is vectors
    for twin in vectors, pickle.loads(pickle.dumps(vectors)):
        assert_whole(twin)
        assert not twin.matrix.flags.writeable


@pytest.mark.parametrize("first", [1.5, -1.5])
def test_a_typographic_minus_does_not_make_a_file_binary(write, first):
    text = f"2 2\ncafé {first} -1.5\ndog 1.5 2.5\n".replace("-", "\N{MINUS SIGN}")
    assert WordVectors.read(write(text)).matrix.tolist() == [[first, -1.5], [1.5, 2.5]]
