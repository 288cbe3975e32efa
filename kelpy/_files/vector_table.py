"""The table that the readers of word vectors fill."""

import re
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from kelpy._files.oddities import Oddities
from kelpy._memory import require_memory
from kelpy._types import PathLike

_WORDS_BETWEEN_MEMORY_CHECKS = 50_000
_GROWTH_ALLOWED_FOR = 0.25  # of the table's size, until the next check

# The start of a UTF-8 character at a word's end, as the surrogates of its bytes. One byte from E0 up, after
# ASCII, is more likely the last letter of a word in Latin-1, such as "café".
_CUT_CHARACTER = re.compile(
    r"""(?: [\udcc2-\udcdf] | [\udce0-\udcf4][\udc80-\udcbf]{1,2} | (?<=[^\0-\x7f]) [\udce0-\udcf4] )
    (?= [ \t] | \Z )""",
    re.VERBOSE,
)


class VectorTable:
    """The words kept so far, and their rows."""

    def __init__(self, path: PathLike, wanted: Container[str] | None) -> None:
        self.path = path
        self.width = 0  # until a header or the first row gives it
        self.n_records = 0  # in the file, whether kept or not
        self.words: list[str] = []
        self.oddities = Oddities(path)
        self._wanted = wanted
        self._data = bytearray()

    def wants(self, word: str) -> bool:
        return self._wanted is None or word in self._wanted

    def mended(self, text: str, line: int | None) -> str:
        """word2vec cuts a long word after so many bytes, which may be inside a character."""
        text, n_cut = _CUT_CHARACTER.subn("\N{REPLACEMENT CHARACTER}", text)
        if n_cut:
            self.oddities.note("a word ends inside a character, or the file needs an encoding", line)
        return text

    def add(self, word: str, row: NDArray[np.float32] | bytes) -> None:
        """Bytes are those of a float32 array."""
        self.words.append(word)
        self._data += row if isinstance(row, bytes) else row.data
        if len(self.words) % _WORDS_BETWEEN_MEMORY_CHECKS == 0:
            growth = _GROWTH_ALLOWED_FOR * len(self._data)
            require_memory(growth, f"reading {self.path}", "pass words= to keep only those needed")

    def matrix(self) -> NDArray[np.float32]:
        return np.frombuffer(self._data, np.float32).reshape(len(self.words), self.width)
