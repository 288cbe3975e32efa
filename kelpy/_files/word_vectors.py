"""Word-vector files: word2vec text and binary, GloVe, fastText .vec, and KeLP's wordspace.

They are read as a stream, so that keeping a few words of a huge file takes little memory.
"""

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from kelpy._errors import FormatError
from kelpy._files import vectors_binary, vectors_text
from kelpy._files.archives import open_bytes
from kelpy._files.vector_table import VectorTable
from kelpy._types import PathLike


def read_word_vectors(
    path: PathLike, wanted: Container[str] | None, encoding: str | None
) -> tuple[list[str], NDArray[np.float32]]:
    """Return the wanted words, or all of them for None, and their vectors."""
    table = VectorTable(path, wanted)
    with open_bytes(path) as stream, np.errstate(over="ignore"):
        if vectors_binary.is_binary(stream):
            vectors_binary.read_into(table, stream, encoding)
        else:
            vectors_text.read_into(table, stream, encoding)
    if not table.n_records:
        raise FormatError(path, None, "the file holds no vectors")
    table.oddities.warn(stacklevel=3)
    return table.words, table.matrix()
