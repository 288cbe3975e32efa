"""Tells a file's format from its content."""

import re

from kelpy.io.formats import klp, svmlight_tk
from kelpy.io.source import Source

_CHARACTERS_INSPECTED = 100_000  # of the first line
_CONLLU_TABS = 9

# How each format's first line starts; the first that matches counts. KeLP and SVM-light-TK go by their tags.
_OPENINGS = {
    "brackets": r"\( | \*x\*  # a tree, or the Penn Treebank's heading",
    "conllu": r"""
        [0-9]+ (?:[-.][0-9]+)? (?:\t[^\t]*){7}             # an id, then columns between tabs
        | 1 (?:-[0-9]+)? (?:\ +[^\s:]+){2} (?:\ +\S+){7}$  # or ten columns between spaces
    """,
    "gspan": r"(?i) t (?: \s*\# | \s+[0-9]+$ | $ )",
    "fasta": r"[>;]",
    "semeval": r"(?i) [0-9]+ \s+ .* <e[12]>",
    "libsvm": r"""(?i)
        (?:\S+\s+)? (?:qid|[0-9]+):\S  # a feature, perhaps after a label
        | [-+.0-9e]+$                  # or a label alone
    """,
}
_TAG_OUTSIDE_A_COMMENT = re.compile(r"^[^#\n]*\|(BT|BV|EV)\|", re.IGNORECASE | re.MULTILINE)


def format_of(source: Source, first_line: str) -> str | None:
    """The format's name, or None if the first line that is no comment starts no known one."""
    by_opening = _format_by_opening(first_line)
    if not _is_tagged(source, first_line, by_opening):
        return by_opening
    if not klp.OWN_MARKS.search(source.text) and svmlight_tk.OWN_MARKS.search(source.text):
        return "svmlight-tk"
    return "klp"


def _format_by_opening(first_line: str) -> str | None:
    for name, opening in _OPENINGS.items():
        if re.match(opening, first_line[:_CHARACTERS_INSPECTED], re.VERBOSE):
            return name
    return None


def _is_tagged(source: Source, first_line: str, by_opening: str | None) -> bool:
    # A tree, a header or a parsed word may hold what looks like a tag.
    has_free_text = by_opening in ("brackets", "fasta") or first_line.count("\t") == _CONLLU_TABS
    if klp.TAG.search(first_line) and not has_free_text:
        return True
    # SVM-light-TK's first line may have features alone.
    return by_opening == "libsvm" and bool(_TAG_OUTSIDE_A_COMMENT.search(source.text))
