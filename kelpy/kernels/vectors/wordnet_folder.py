"""NLTK's WordNet reader, on any folder of WordNet's files, such as a system package's."""

import io
import warnings
from pathlib import Path
from typing import Any

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader


class _Reader(WordNetCorpusReader):
    def open(self, name: str) -> Any:
        if name == "lexnames":  # Debian leaves this list out, and proximity does not use the names
            return io.StringIO("".join(f"{k} unnamed{k} 0\n" for k in range(100)))
        return super().open(name)

    def map_wn(self, version: str = "wordnet") -> None:
        """No map to NLTK's own copy, which may be absent: only the multilingual data needs it."""


def read_wordnet(folder: Path) -> Any:
    if not (folder / "data.noun").is_file():
        raise FileNotFoundError(f"{folder} is not a WordNet folder: it has no data.noun")
    if (root := str(folder.resolve())) not in nltk.data.path:
        nltk.data.path.append(root)  # NLTK reads only the folders that are registered there
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _Reader(root, None)
