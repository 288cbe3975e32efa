"""Cuts samples down to what a kernel reads, so that a model file gives away nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from kelpy._errors import InvalidValueError
from kelpy._types import Samples
from kelpy.structures.biochemistry.fingerprints import fingerprint_vector, is_fingerprint
from kelpy.structures.biochemistry.records import is_biopython, residues_of
from kelpy.structures.examples import Structure, is_named_vector, keys_read, representations_of
from kelpy.structures.graph import as_graph, is_graph
from kelpy.structures.pair import Pair
from kelpy.structures.tree import as_tree, is_tree


class Reader(NamedTuple):
    """What one kernel takes from a sample."""

    representation: str | None
    structure: Structure | None  # None if it is unknown, and the whole sample must stay
    members: Readers = ()  # for a pair or a set, what is read of each member


Readers: TypeAlias = tuple[Reader, ...]


def trimmed(samples: Samples, readers: Readers) -> Samples:
    """Samples in which the readers find the same structures, and no others."""
    if not isinstance(samples, list):
        return samples
    trimmer = _Trimmer(readers)
    return [trimmer.sample(sample) for sample in samples]


class _Trimmer:
    def __init__(self, readers: Readers) -> None:
        self.readers = readers
        self.member_trimmers: dict[Readers, _Trimmer] = {}
        self.done: dict[int, Any] = {}  # by id, since pairs share their members
        self.met: list[Any] = []  # holding on to an object keeps its id from being reused
        self.keeps_all = any(reader.structure is None for reader in readers)
        self.of_own_members = tuple(r for r in readers if r.members and r.representation is None)
        self.of_parts = tuple(r for r in readers if r not in self.of_own_members)

    def sample(self, sample: Any) -> Any:
        if id(sample) not in self.done:
            self.met.append(sample)
            self.done[id(sample)] = sample if self.keeps_all else self._trim(sample)
        return self.done[id(sample)]

    def _trim(self, sample: Any) -> Any:
        if isinstance(sample, Pair):
            members = self._structure(sample, self.of_own_members) if self.of_own_members else (None, None)
            first, second = members
            return Pair(first, second, self._parts(sample.representations, self.of_parts))
        if hasattr(sample, "iloc") and sample.ndim == 1 and not self.of_parts:  # a Series of members
            return self._structure(list(sample), self.readers)
        if (parts := representations_of(sample)) is not None:
            kept = self._parts(parts, self.readers)
            return kept | {None: None} if is_named_vector(kept) else kept  # it must not pass for a vector
        if isinstance(sample, Mapping) and all(r.representation is not None for r in self.readers):
            return self._parts(sample, self.readers)  # a table's row of numbers
        return self._structure(sample, self.readers)

    def _parts(self, parts: Mapping[Any, Any], readers: Readers) -> dict[Any, Any]:
        readers_of: dict[Any, Readers] = {}
        for reader in readers:
            assert reader.structure is not None
            keys = keys_read(parts, reader.representation, reader.structure)
            if not keys:
                raise InvalidValueError(f"a sample lacks the {reader.structure.name} that the kernel reads")
            for key in keys:
                readers_of[key] = (*readers_of.get(key, ()), reader)
        return {key: self._structure(parts[key], own) for key, own in readers_of.items()}

    def _structure(self, structure: Any, readers: Readers) -> Any:
        if not all(reader.members for reader in readers):
            return _as_ours(structure)
        of_members = tuple(inner for reader in readers for inner in reader.members)
        if of_members not in self.member_trimmers:
            self.member_trimmers[of_members] = _Trimmer(of_members)
        trimmer = self.member_trimmers[of_members]
        collection = readers[0].structure
        assert collection is not None
        members = [trimmer.sample(member) for member in collection.convert(structure)]
        return Pair(*members) if isinstance(structure, Pair) else members


def _as_ours(structure: Any) -> Any:
    """Other libraries' structures as kelpy's, and any mapping as a dict, as they will be on loading."""
    if is_tree(structure):
        return as_tree(structure)
    if is_graph(structure):
        return as_graph(structure)
    if is_fingerprint(structure):
        return fingerprint_vector(structure)
    if is_biopython(structure):
        return residues_of(structure)
    return dict(structure) if isinstance(structure, Mapping) else structure
