"""What the readers of molecules share: from a file's entries to a `Dataset`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from kelpy._errors import InvalidTypeError, suggestion
from kelpy.io.source import Source
from kelpy.structures.biochemistry.molecules import AtomLabel, checked_atom_label
from kelpy.structures.dataset import Dataset, as_read
from kelpy.structures.foreign import RdkitMolecule
from kelpy.structures.graph import Graph


class Entry(NamedTuple):
    line: int
    molecule: str  # as the file spells it
    fields: dict[str, str]


def dataset_of(
    source: Source,
    entries: list[Entry],
    parse: Callable[[str], RdkitMolecule],
    label: str | None,
    atom_label: AtomLabel,
) -> Dataset[Graph]:
    """One field is the label, and the others are the metadata."""
    atom_label = checked_atom_label(atom_label)
    if not isinstance(label, str | None):
        raise InvalidTypeError(f"label must be a field's name, not {label!r}")
    names = dict.fromkeys(name for entry in entries for name in entry.fields)
    if label is not None and entries and _spelling(label, names) is None:
        raise source.error(None, f"no molecule has the field {label!r}: {suggestion(label, names)}")
    graphs = []
    labels: list[tuple[str, ...]] = []
    for entry in entries:
        with source.at(entry.line):
            graphs.append(Graph.from_rdkit(parse(entry.molecule), atom_label=atom_label))
        if graphs[-1].n_nodes == 0:
            source.note("the molecule has no atoms, so its kernel values are 0")
        name = _spelling("label" if label is None else label, entry.fields)
        text = "" if name is None else entry.fields.pop(name)
        labels.append((text,) if text else ())
    return as_read(graphs, labels, [entry.fields for entry in entries])


def _spelling(wanted: str, names: Iterable[str]) -> str | None:
    """The name itself, or else its first spelling in another letter case."""
    spellings = [name for name in names if name.lower() == wanted.lower()]
    return wanted if wanted in spellings else next(iter(spellings), None)
