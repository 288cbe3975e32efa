"""`kelpy.write`, which puts each sample on a line of KeLP's format."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from kelpy._errors import InputError, InvalidTypeError, InvalidValueError, SampleError, suggestion
from kelpy._files.packing import replacing_packed
from kelpy._files.text import MAX_LINE
from kelpy._types import PathLike, SampleCollection
from kelpy.io import klp_spelling
from kelpy.io.formats.klp import MAX_PAIR_NESTING, is_comment
from kelpy.io.klp_bodies import Bodies, distinct_names
from kelpy.structures.dataset import Dataset
from kelpy.structures.examples import is_named_vector
from kelpy.structures.flat.sequences import SEQUENCE
from kelpy.structures.flat.trees import TREE
from kelpy.structures.graph import is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.tree import is_tree

_BARE_NAME = "0"  # what KeLP calls an example's only representation


def write(data: SampleCollection, path: PathLike, *, representations: Iterable[str] | None = None) -> None:
    """Write samples and their labels in KeLP's format, which `read` and KeLP both take.

    The file appears whole or not at all. The format has no place for a `Dataset`'s metadata.

    Parameters
    ----------
    data : Dataset or collection of samples
        Examples, pairs, or bare structures, which get the name "0". In an example, a string is text unless
        it starts with a bracket. A bare one is the sequence of its characters.
    path : str or path
        The file. A suffix of .gz, .bz2, .xz or .zip packs it. Of those, KeLP opens only .gz.
    representations : iterable of str, optional
        The names of those to write. By default, all are.

    Raises
    ------
    ValueError
        For whatever the format cannot hold, such as a bracket in a node's label, a token of several
        features, or a graph's edge labels. It names the sample and the item.

    Examples
    --------
    >>> import pathlib, kelpy
    >>> data = kelpy.Dataset([{"tree": "(NP (D a) (N cat))", "bow": {"cat": 1}}], ["pet"])
    >>> kelpy.write(data, "train.klp")
    >>> print(pathlib.Path("train.klp").read_text(), end="")
    pet |BT:tree| (NP(D(a))(N(cat))) |ET| |BV:bow| cat:1.0 |EV|
    """
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"path must be the path of a file, not {type(path).__name__}")
    if isinstance(representations, str):
        raise InvalidTypeError("representations must be a list of names, not one string")
    dataset = data if isinstance(data, Dataset) else Dataset(cast(Iterable[Any], data))
    writer = _LineWriter(None if representations is None else set(map(str, representations)))
    with replacing_packed(path) as file:
        for position, (sample, labels) in enumerate(zip(dataset, dataset.all_labels, strict=True)):
            try:
                line = writer.line(sample, labels)
            except InputError as error:
                raise SampleError(position, str(error)) from None
            file.write(f"{line}\n".encode())
        writer.require_wanted()


class _LineWriter:
    def __init__(self, wanted: set[str] | None) -> None:
        self.wanted = wanted
        self.met: set[str] = set()  # the names of representations, written or not
        self.bodies = Bodies()

    def line(self, sample: Any, labels: tuple[str, ...]) -> str:
        if labels == ("",):  # what `Dataset.labels` has for none
            labels = ()
        line = " ".join([*map(klp_spelling.sample_label, labels), *self.sample(sample, depth=0)])
        if is_comment(line):
            raise InvalidValueError(f"the labels {list(labels)} would be read as a comment: reorder them")
        if len(line) > MAX_LINE:
            raise InvalidValueError(f"its line would be longer than the limit of {MAX_LINE:,} characters")
        return line

    def sample(self, sample: Any, depth: int) -> list[str]:
        if isinstance(sample, Pair) or _is_plain_pair(sample):
            return self.pair(sample, depth)
        if items := self.representations(_parts_of(sample)):
            return items
        raise InvalidValueError(f"it has none of the representations to write: {self.choices()}")

    def pair(self, pair: Any, depth: int) -> list[str]:
        if depth == MAX_PAIR_NESTING:
            raise InvalidValueError(f"pairs are nested deeper than the limit of {MAX_PAIR_NESTING}")
        first, second = (self.sample(member, depth + 1) for member in pair)
        own = self.representations(pair.representations) if isinstance(pair, Pair) else []
        return ["|<|", *first, "|,|", *second, "|>|", *own]

    def representations(self, parts: Mapping[Any, Any]) -> list[str]:
        names = distinct_names(parts, "representations")
        self.met.update(names)
        return [
            self.representation(name, part)
            for name, part in zip(names, parts.values(), strict=True)
            if self.wanted is None or name in self.wanted
        ]

    def representation(self, name: str, part: Any) -> str:
        klp_spelling.representation_name(name)
        try:
            type_name, text = self.bodies.of(part)
        except InputError as error:
            raise InvalidValueError(f"in {name!r}, {error}") from None
        return f"|B{type_name}:{name}| {text} |E{type_name}|"

    def choices(self) -> str:
        return f"choose among {sorted(self.met)}"

    def require_wanted(self) -> None:
        """A misspelt name must not quietly leave a representation out."""
        if self.met and self.wanted and (missing := self.wanted - self.met):
            name = min(missing)
            raise InvalidValueError(f"there is no representation {name!r}: {suggestion(name, self.met)}")


def _parts_of(sample: Any) -> Mapping[Any, Any]:
    if isinstance(sample, Mapping) and not is_named_vector(sample):
        return sample
    if isinstance(sample, str) and SEQUENCE.recognizes(sample):
        return {_BARE_NAME: tuple(sample)}
    return {_BARE_NAME: sample}


def _is_plain_pair(sample: Any) -> bool:
    """Whether this is two samples in a tuple or a list, rather than two tokens or two numbers."""
    is_two = isinstance(sample, tuple | list) and not is_tree(sample) and len(sample) == 2
    return is_two and all(map(_is_no_token, sample))


def _is_no_token(item: Any) -> bool:
    if isinstance(item, str):
        return TREE.recognizes(item) and ")" in item
    return isinstance(item, Mapping | Pair | np.ndarray) or is_tree(item) or is_graph(item)
