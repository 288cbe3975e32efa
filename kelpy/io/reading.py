"""`kelpy.read`, which tells a file's format from its content."""

import inspect
import os
import re
from collections.abc import Callable
from typing import Any

from kelpy._errors import suggestion
from kelpy._files.text import read_text
from kelpy._types import PathLike
from kelpy.io.formats import brackets, conllu, fasta, gspan, klp, libsvm, semeval, svmlight_tk, tu
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset

READERS: dict[str, Callable[..., Dataset]] = {
    "klp": klp.read,
    "svmlight-tk": svmlight_tk.read,
    "brackets": brackets.read,
    "conllu": conllu.read,
    "tu": tu.read,
    "gspan": gspan.read,
    "fasta": fasta.read,
    "semeval": semeval.read,
    "libsvm": libsvm.read,
}

# How each format's first line starts. KeLP's and SVM-light-TK's are told by their tags.
_OPENINGS = {
    "brackets": r"\(|\*x\*",
    "conllu": r"[0-9]+(?:[-.][0-9]+)?(?:\t[^\t]*){7}|1(?:-[0-9]+)?(?: +[^\s:]+){2}(?: +\S+){7}$",
    "gspan": r"(?i)t(?:\s*#|\s+[0-9]+$|$)",
    "fasta": r"[>;]",
    "semeval": r"(?i)[0-9]+\s+.*<e[12]>",
    "libsvm": r"(?i)(?:\S+\s+)?(?:qid|[0-9]+):\S|[-+.0-9e]+$",
}
_KELP_ONLY = re.compile(r"\|B[A-Z]+:|\|B(?:DV|SQ|G)\||\|<\|", re.IGNORECASE)


def read(
    path: PathLike, format: str | None = None, *, encoding: str | None = None, **options: Any
) -> Dataset:
    """Read a file of samples, packed or not. The format is told from the content, unless given.

    `format` is "klp", "svmlight-tk", "brackets", "conllu", "tu", "gspan", "fasta", "semeval" or "libsvm".
    Brackets take the options `keep_traces` and `keep_function_tags`, both True. CoNLL-U takes
    `keep_punctuation` (False) and `lowercase` (True). A malformed file raises `FormatError`.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the path of a file, not {type(path).__name__}")
    if format is not None and (format := str(format).lower()) not in READERS:
        raise ValueError(f"there is no format {format!r}: {suggestion(format, READERS)}")
    if format == "tu" or (format is None and tu.is_collection(path)):
        _check_options("tu", options)
        return tu.read(path, encoding)
    source = Source(os.fspath(path), read_text(path, encoding))
    if (format := format or _recognize(source)) is None:
        return Dataset([])
    _check_options(format, options)
    return READERS[format](source, **options)


def _check_options(format: str, options: dict[str, Any]) -> None:
    parameters = inspect.signature(READERS[format]).parameters.values()
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            raise TypeError(f"the {format} format has no option {name!r}: {suggestion(name, known)}")


def _recognize(source: Source) -> str | None:
    """The format's name, or None for a file with nothing in it."""
    for number, line in source.lines(klp.is_comment):
        # A parse's comment may quote anything, and a header, a tree or a word may hold what looks like a tag.
        named = next((name for name, opening in _OPENINGS.items() if re.match(opening, line[:100_000])), None)
        tagged = klp.TAG.search(line) and not (named in ("brackets", "fasta") or line.count("\t") == 9)
        if tagged or (named == "libsvm" and re.search(r"(?im)^[^#\n]*\|(BT|BV|EV)\|", source.text)):
            is_tk = not _KELP_ONLY.search(source.text) and svmlight_tk.OWN_MARKS.search(source.text)
            return "svmlight-tk" if is_tk else "klp"
        if named:
            return named
        formats = ", ".join(READERS)
        raise source.error(
            number, f"{line[:40]!r} starts no known format ({formats}): pass format= to see why"
        )
    return None
