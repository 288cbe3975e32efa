"""The harness of `make fuzz`: python fuzz.py TARGET CORPUS_FOLDER [libFuzzer's options]

brackets   the compiled tree parser and printer, and the tree kernels on what they accept
syntax     `Tree.from_ast`, against the plain conversion
sentences  `Relation.parse`, against the plain tokenizer
readers    `kelpy.read`, in every text format
lines      KeLP, SVM-light-TK and LIBSVM
conllu     CoNLL-U
tables     CSV
vectors    `WordVectors.read`

The last five read each file with the compiled readers and without them, and compare.
"""

import ast
import contextlib
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["kelpy.io", "kelpy._files", "kelpy.structures"]):
    import kelpy

import plain_forms
import test_reading
import test_word_vectors
from both_ways import assert_same_both_ways, assert_sentence_is_split_plainly
from test_compiled_readers import OTHER_COLUMNS, SENTENCE, TABLE, USUAL, VECTORS

from kelpy._core.parsers import brackets as parser
from kelpy.io.reading import READERS
from kelpy.io.source import Source
from kelpy.structures.tree import from_flat

KERNELS = [
    kelpy.SubSetTreeKernel(lam=0.7),
    kelpy.PartialTreeKernel(lam=0.6),
    kelpy.PartialTreeKernel(max_length=2),
]
LINE_FORMATS = ["klp", "svmlight-tk", "libsvm"]
SCRATCH = tempfile.TemporaryDirectory()
FILE = Path(SCRATCH.name, "input")


def brackets(data):
    try:
        found = parser.parse(data.decode("utf-8", "surrogateescape"), comments=len(data) % 2)
    except parser.BracketError:
        return
    trees = [from_flat(*flat) for flat in found]
    assert [kelpy.Tree.parse(str(tree)) for tree in trees] == trees
    with contextlib.suppress(RecursionError):
        assert list(map(str, trees)) == list(map(plain_forms.brackets, trees))
    with contextlib.suppress(OverflowError):
        kernel = KERNELS[len(data) % 3]
        assert np.allclose(kernel.gram(trees, progress=False).diagonal(), kernel.diag(trees), 1e-9, 0)


def syntax(data):
    options = {"identifiers": len(data) % 2 == 0, "constants": len(data) % 3 > 0}
    try:
        node = ast.parse(data)
        expected = plain_forms.from_ast(node, **options)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last is the parser's, for depth
        return
    assert kelpy.Tree.from_ast(node, **options) == expected


def sentences(data):
    assert_sentence_is_split_plainly(data.decode("utf-8", "ignore"))


def readers(data):
    FILE.write_bytes(data)
    assert_same_both_ways(lambda: kelpy.read(FILE))


def parsed(data, format, **options):
    """`kelpy.read` without the file, which would take most of the time."""
    source = Source("input", data.decode("utf-8", "ignore").replace("\0", "").replace("\r", "\n"))
    samples = READERS[format](source, **options)
    source.oddities.warn(stacklevel=1)
    return samples


def lines(data):
    assert_same_both_ways(lambda: parsed(data, LINE_FORMATS[len(data) % 3]))


def conllu(data):
    assert_same_both_ways(lambda: parsed(data, "conllu", keep_punctuation=len(data) % 2 == 0))


def tables(data):
    assert_same_both_ways(lambda: parsed(data, "csv"))


def vectors(data):
    FILE.write_bytes(data)
    assert_same_both_ways(lambda: kelpy.WordVectors.read(FILE))
    with contextlib.suppress(kelpy.FormatError):
        assert np.isfinite(kelpy.WordVectors.read(FILE).matrix).all()


SEEDS = {
    brackets: [test_reading.CLEAN["brackets"][0], "# c\n*x* d\n(a\xa0(b\\ c\u2003d)\u3000e)"],
    readers: [text for text, *_ in test_reading.CLEAN.values()] + ["a |<| |BT| (a) |ET| |,| |BV| |EV| |>|"],
    syntax: ["def f(a, *b):\n global c\n return {**a, 1: f'{b!r}'}[2:]", "match x:\n case None | [_]: pass"],
    lines: [line + " " * n for name in LINE_FORMATS for line in USUAL[name].splitlines() for n in range(3)],
    sentences: [SENTENCE],
    tables: [TABLE, TABLE.replace(",", ";")],
    conllu: [USUAL["conllu"], *OTHER_COLUMNS],
    vectors: [*VECTORS, *test_word_vectors.TEXTS.values(), test_word_vectors.binary()],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    target, corpus = globals()[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    options = [f"-artifact_prefix={corpus}-", "-timeout=10", "-max_len=1500", *sys.argv[3:]]
    atheris.Setup([sys.argv[0], str(corpus), *options], atheris.instrument_func(target))
    atheris.Fuzz()
