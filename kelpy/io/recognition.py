"""Tells a file's format from its content."""

import re

from kelpy.io.formats import brackets, conllu, klp, svmlight_tk, table_rows
from kelpy.io.formats.molecules import sdf, smi
from kelpy.io.source import Source

_CHARACTERS_INSPECTED = 100_000  # of the first line
_CONLLU_TABS = 9
_FASTA_MARKS = (">", ";")  # of a header and a comment
# LIBSVM's first, perhaps after a label.
_FEATURE = re.compile(r"(?i)(?:[^\s(]+\s+)?(?:qid|sid|cost|[0-9]+):\S")

# How each format's first line starts; the first that matches counts. KeLP and SVM-light-TK go by their tags.
_OPENINGS = {
    "brackets": r"\( | \*x\*  # a tree, or the Penn Treebank's heading",
    "conllu": r"""
        [0-9]+ (?:[-.][0-9]+)? (?:\t[^\t]*){6}             # an id, then columns between tabs
        | 1 (?:-[0-9]+)? (?:\ +[^\s:(]+){2} (?:\ +\S+){7}$  # or ten columns between spaces
    """,
    "gspan": r"(?i) t (?: \s*\# | \s+[0-9]+$ | $ )",
    "fasta": r"[>;]",
    "semeval": r"(?i) [0-9]+ \s+ (?!\(.*\)$) .* <e[12]>",
    "libsvm": rf"{_FEATURE.pattern} | [-+.0-9][-+.0-9e]*$  # or a label alone",
}
# These may also be how a table's title or first row starts.
_WEAK_OPENINGS = (None, "fasta", "libsvm")
_TAG_OUTSIDE_A_COMMENT = re.compile(r"^[^#\n]*\|(BT|EV)\|", re.IGNORECASE | re.MULTILINE)
_TABLE_NAME = re.compile(r".*\.[ct]sv(\.\w+)?", re.IGNORECASE)


def format_of(source: Source, first_line: str, label: object) -> str | None:
    """The format's name, or None if the first line that is no comment starts no known one.

    `label` is the user's name for a table's column of labels.
    """
    # A molecule's title may be any text, and so may a SMILES, as far as a pattern can tell.
    if sdf.is_sdf(source):
        return "sdf"
    if smi.FILE_NAME.fullmatch(source.name):
        return "smi"
    if conllu.declares_columns(source):
        return "conllu"
    by_opening = _format_by_opening(first_line)
    if by_opening == "fasta" and _starts_with_samples(source, first_line):
        by_opening = "libsvm" if _FEATURE.match(first_line) else None
        if by_opening is None and not klp.TAG.search(first_line):
            return "brackets"
    if _is_tagged(first_line, by_opening):
        return _tagged_format(source)
    # SVM-light-TK's first line may have features alone.
    if by_opening == "libsvm" and b"|" in source.data and _TAG_OUTSIDE_A_COMMENT.search(source.text):
        return "svmlight-tk"
    if by_opening not in _WEAK_OPENINGS or first_line.startswith(">"):
        return by_opening
    header = table_rows.find_header(source, label)
    if header is not None and header.label_place is not None:
        return "csv"
    if by_opening is None and brackets.starts_with_label(first_line):
        return "brackets"
    if by_opening == "libsvm" or (by_opening == "fasta" and b"\n>" in source.data):
        return by_opening
    # One column looks like any text, so only the file's name can tell.
    return "csv" if header is not None or _TABLE_NAME.fullmatch(source.name) else by_opening


def _format_by_opening(first_line: str) -> str | None:
    for name, opening in _OPENINGS.items():
        if re.match(opening, first_line[:_CHARACTERS_INSPECTED], re.VERBOSE):
            return name
    return None


def _starts_with_samples(source: Source, first_line: str) -> bool:
    """Whether what starts like FASTA is a label, such as >50K: a sample follows it, and no residues do."""
    if not _is_a_sample(first_line):
        return False
    others = (line for _, line in source.lines(klp.is_comment) if not line.startswith(_FASTA_MARKS))
    return _is_a_sample(next(others, first_line))


def _is_a_sample(line: str) -> bool:
    return bool(klp.TAG.search(line) or _FEATURE.match(line) or brackets.starts_with_label(line))


def _is_tagged(line: str, by_opening: str | None) -> bool:
    """A tree, a header or a parsed word may hold what looks like a tag."""
    if by_opening == "fasta" or line.count("\t") == _CONLLU_TABS:
        return False
    if by_opening == "brackets":  # unless that bracket starts a label
        return line.endswith("|") and len(klp.TAG.findall(line)) > 1
    return klp.TAG.search(line) is not None


def _tagged_format(source: Source) -> str:
    """The earliest line that only one format allows decides, so that a later, stray tag is blamed itself."""
    if klp.OWN_MARKS.search(next(source.raw_lines())):  # which spares decoding the rest
        return "klp"
    text = source.text
    kelps_mark = klp.OWN_MARKS.search(text)
    undecided = len(text) if kelps_mark is None else text.rfind("\n", 0, kelps_mark.start()) + 1
    if svmlight_tk.has_own_mark(text, undecided):
        return "svmlight-tk"
    if kelps_mark is not None:
        return "klp"
    # KeLP's examples all have the same representations, where SVM-light-TK's may leave some out.
    lines = (line.upper() for _, line in source.lines(klp.is_comment))
    layouts = {("|BT|" in line, "|BV|" in line) for line in lines}
    return "klp" if len(layouts) == 1 else "svmlight-tk"
