"""Finds, in each sample, the structure that a kernel compares."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import InputError, InvalidTypeError, SampleError, suggestion
from kelpy._types import Samples
from kelpy.structures.pair import Pair

_MOST_NAMES_LISTED = 20  # in a message


class Text(str):
    """A file's text representation, which is compared only when named, whatever it looks like.

    Pickles name this class, so it keeps its name and module.
    """

    __slots__ = ()


class Structure(NamedTuple):
    """What a kernel compares, such as a tree or a graph."""

    name: str
    recognizes: Callable[[Any], bool]  # picks it out of an example, when no representation is named
    convert: Callable[[Any], Any]  # to its one inner form; raises an InputError for anything else


def select(samples: Samples, representation: str | None, wanted: Structure) -> list[Any]:
    """Each sample's structure, converted."""
    if isinstance(representation, float):
        cause = f"representation must be a name, not {representation}"
        raise InvalidTypeError(f"{cause}: pass parameters by keyword")
    structures = []
    for position, sample in enumerate(samples):
        if representation is not None:
            sample = named_part(sample, representation, position)
        elif (parts := _parts(sample)) is not None:
            sample = _only_part(sample, parts, wanted, position)
        try:
            structures.append(wanted.convert(sample))
        except InputError as error:
            where = "" if representation is None else f"in {representation!r}, "
            raise SampleError(position, f"{where}{error}") from None
    return structures


def named_part(sample: Any, name: str, position: int) -> Any:
    """The representation `name` of the example at `position`."""
    if type(sample) is dict and name in sample and not isinstance(sample[name], float | int):
        return sample[name]  # the usual case, in which the other parts need no look
    parts = _parts(sample)
    if parts is None:
        what = "vector" if isinstance(sample, Mapping) else type(sample).__name__
        raise SampleError(
            position,
            f"a bare {what} has no representation {name!r}: pass examples, or name no representation",
        )
    for key in (name, str(name)):
        if key in parts:
            return parts[key]
    raise SampleError(position, f"there is no representation {name!r}: {suggestion(name, parts)}")


def is_named_vector(sample: object) -> bool:
    if not isinstance(sample, Mapping):
        return False
    # The first test is the quick one, for the usual value.
    return all(type(value) is float or isinstance(value, Number | np.bool_) for value in sample.values())


def _parts(sample: Any) -> Mapping[str, Any] | None:
    """An example's representations, or None for a bare structure."""
    if isinstance(sample, Pair):
        return sample.representations
    if not hasattr(sample, "keys"):
        return None
    if _is_frame_row(sample):
        sample = sample.to_dict()
    if isinstance(sample, Mapping) and not is_named_vector(sample):
        return sample
    return None


def _is_frame_row(sample: Any) -> bool:
    return hasattr(sample, "iloc") and sample.ndim == 1 and all(isinstance(key, str) for key in sample.index)


def _only_part(sample: Any, parts: Mapping[str, Any], wanted: Structure, position: int) -> Any:
    found = [name for name, part in parts.items() if wanted.recognizes(part)]
    if len(found) == 1:
        return parts[found[0]]
    if found:
        cause = f"it has several {wanted.name}s, so name one as the representation: {_listed(found)}"
    elif isinstance(sample, Pair):
        cause = f"this pair has no {wanted.name} of its own: use a kernel on pairs"
    else:
        cause = f"expected a {wanted.name}, but it has only {_listed(parts)} (text must be named)"
    raise SampleError(position, cause)


def _listed(names: Iterable[str]) -> str:
    shown = itertools.islice(names, _MOST_NAMES_LISTED)
    return ", ".join(map(repr, shown)) or "no representation"
