"""What kelpy needs of other libraries' objects. It tells them by these members, and imports none of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike


class NltkTree(Protocol):
    """An `nltk.Tree`: a list of children, with a label."""

    def label(self) -> object: ...
    def __iter__(self) -> Iterator[Any]: ...


class NetworkxGraph(Protocol):
    """A networkx graph, directed or not."""

    @property
    def nodes(self) -> Any: ...
    @property
    def edges(self) -> Any: ...
    def is_directed(self) -> bool: ...


class RdkitMolecule(Protocol):
    """An `rdkit.Chem.Mol`."""

    def GetAtoms(self) -> Iterable[Any]: ...
    def GetBonds(self) -> Iterable[Any]: ...


class GensimVectors(Protocol):
    """gensim's `KeyedVectors`."""

    @property
    def index_to_key(self) -> Sequence[object]: ...
    @property
    def vectors(self) -> ArrayLike: ...


class GensimModel(Protocol):
    """A gensim model that has word vectors, such as `Word2Vec`."""

    @property
    def wv(self) -> GensimVectors: ...


class SpacyToken(Protocol):
    """A token of a spaCy `Doc`."""

    @property
    def i(self) -> int: ...
    @property
    def text(self) -> str: ...
    @property
    def lemma_(self) -> str: ...
    @property
    def pos_(self) -> str: ...
    @property
    def tag_(self) -> str: ...
    @property
    def dep_(self) -> str: ...
    @property
    def head(self) -> SpacyToken: ...
