"""`kelpy.read`, which hands a file to the reader of its format."""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any

from kelpy._errors import FormatError, InvalidTypeError, InvalidValueError, suggestion
from kelpy._files.text import quoted, read_utf8
from kelpy._types import PathLike
from kelpy.io import recognition
from kelpy.io.formats import (
    brackets,
    conllu,
    fasta,
    gspan,
    klp,
    libsvm,
    semeval,
    svmlight_tk,
    table,
    tu,
    tu_files,
)
from kelpy.io.formats.molecules import sdf, smi
from kelpy.io.source import Source
from kelpy.structures.dataset import Dataset

READERS: dict[str, Callable[..., Dataset[Any]]] = {
    "klp": klp.read,
    "svmlight-tk": svmlight_tk.read,
    "brackets": brackets.read,
    "conllu": conllu.read,
    "tu": tu.read,
    "gspan": gspan.read,
    "smi": smi.read,
    "sdf": sdf.read,
    "fasta": fasta.read,
    "semeval": semeval.read,
    "libsvm": libsvm.read,
    "csv": table.read,
    "tsv": table.read,
}


def read(
    path: PathLike, format: str | None = None, *, encoding: str | None = None, **options: object
) -> Dataset[Any]:
    """Read a file of samples.

    Parameters
    ----------
    path : str or path
        The file, which may be packed with gzip, bzip2 or xz, or be a zip of one file. For a TU graph
        collection, it is the folder, the zip, or any one of the collection's files.
    format : str, optional
        "klp", "svmlight-tk", "brackets", "conllu", "tu", "gspan", "smi", "sdf", "fasta", "semeval",
        "libsvm", "csv" or "tsv". By default it is told from the content.
    encoding : str, optional
        The text's encoding, which is UTF-8 by default. A byte order mark overrules it.
    **options
        The format's own options, under Other Parameters.

    Returns
    -------
    Dataset
        The samples, their labels and their metadata, in the file's order.

    Other Parameters
    ----------------
    label : str, optional
        For a table or a file of molecules, the column or property that has the labels. By default it is
        the one called "label", in any letter case.
    atom_label : {"element", "full"} or callable, optional
        For molecules, as in `Graph.from_rdkit`. With it, a table's columns that have "smiles" in their
        names are read as graphs.
    escapes : bool, default=True
        For brackets and tables. False makes a backslash in a tree a letter like any other.
    keep_traces : bool, default=True
        For brackets. False drops the ``-NONE-`` subtrees, and the nodes that held nothing else.
    keep_function_tags : bool, default=True
        For brackets. False makes ``NP-SBJ-1`` ``NP``.
    keep_punctuation : bool, default=False
        For CoNLL-U. True keeps the tokens whose universal tag is PUNCT.
    lowercase : bool, default=True
        For CoNLL-U. False keeps the lemmas' letter case.

    Raises
    ------
    FormatError
        If the file is malformed. It names the line and the cause.

    Warns
    -----
    UserWarning
        For odd items, such as parses that failed, which keep their places. It has their count and first line.

    Examples
    --------
    >>> import pathlib, kelpy
    >>> line = "pet |BT:tree| (NP (D a) (N cat)) |ET| |BV:bow| cat:1 |EV|"
    >>> _ = pathlib.Path("train.klp").write_text(line)
    >>> train = kelpy.read("train.klp")
    >>> train[0]
    {'tree': Tree.parse('(NP (D a) (N cat))'), 'bow': {'cat': 1.0}}
    >>> train.labels.tolist()
    ['pet']
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"path must be the path of a file, not {type(path).__name__}")
    if format is not None:
        format = _checked_format(format)
    if format == "tu" or (format is None and tu_files.is_collection(path)):
        _check_options("tu", options)
        return tu.read(path, encoding)

    source = Source(os.fspath(path), read_utf8(path, encoding))
    if format is None:
        format = _recognized_format(source, options.get("label"))
    if format is None:
        return Dataset([])
    _check_options(format, options)
    samples = READERS[format](source, **options)
    source.oddities.warn(stacklevel=2)
    return samples


def _checked_format(format: object) -> str:
    name = str(format).lower()
    if name not in READERS:
        raise InvalidValueError(f"there is no format {name!r}: {suggestion(name, READERS)}")
    return name


def _recognized_format(source: Source, label: object) -> str | None:
    """The format's name, or None for a file with nothing in it."""
    first = next(source.lines(klp.is_comment), None)
    if first is None:
        return None
    number, line = first
    if format := recognition.format_of(source, line, label):
        return format
    cause = f"{quoted(line)} starts no known format ({', '.join(READERS)}): to see why, pass its format"
    raise FormatError(source.name, number, cause, option="format", example="klp")


def _check_options(format: str, names: Iterable[str]) -> None:
    parameters = inspect.signature(READERS[format]).parameters.values()
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    for name in names:
        if name not in known:
            raise InvalidTypeError(f"the {format} format has no option {name!r}: {suggestion(name, known)}")
