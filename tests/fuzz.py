"""The harness of `make fuzz`: python fuzz.py TARGET CORPUS_FOLDER [libFuzzer's options]

brackets   the compiled tree parser, and the tree kernels on what it accepts
readers    `kelpy.read`, in every text format
vectors    `WordVectors.read`
"""

import contextlib
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["kelpy.io", "kelpy._files", "kelpy.structures"]):
    import kelpy

import test_reading
import test_word_vectors

from kelpy._core.parsers import brackets as parser
from kelpy.structures.tree import from_flat

KERNELS = [
    kelpy.SubSetTreeKernel(lam=0.7),
    kelpy.PartialTreeKernel(lam=0.6),
    kelpy.PartialTreeKernel(max_length=2),
]
SCRATCH = tempfile.TemporaryDirectory()
FILE = Path(SCRATCH.name, "input")


def brackets(data):
    try:
        found = parser.parse(data.decode("utf-8", "surrogateescape"), comments=len(data) % 2)
    except parser.BracketError:
        return
    trees = [from_flat(*flat) for flat in found]
    assert [kelpy.Tree.parse(str(tree)) for tree in trees] == trees
    with contextlib.suppress(OverflowError):
        kernel = KERNELS[len(data) % 3]
        assert np.allclose(kernel.gram(trees, progress=False).diagonal(), kernel.diag(trees), 1e-9, 0)


def readers(data):
    FILE.write_bytes(data)
    with contextlib.suppress(kelpy.FormatError):
        kelpy.read(FILE)


def vectors(data):
    FILE.write_bytes(data)
    with contextlib.suppress(kelpy.FormatError):
        assert np.isfinite(kelpy.WordVectors.read(FILE).matrix).all()


SEEDS = {
    brackets: [test_reading.CLEAN["brackets"][0], "# c\n*x* d\n(a\xa0(b\\ c\u2003d)\u3000e)"],
    readers: [text for text, *_ in test_reading.CLEAN.values()] + ["a |<| |BT| (a) |ET| |,| |BV| |EV| |>|"],
    vectors: [*test_word_vectors.TEXTS.values(), test_word_vectors.binary()],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    target, corpus = globals()[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    options = [f"-artifact_prefix={corpus}-", "-timeout=10", "-max_len=1500", *sys.argv[3:]]
    atheris.Setup([sys.argv[0], str(corpus), *options], atheris.instrument_func(target))
    atheris.Fuzz()
