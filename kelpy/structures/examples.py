"""Finds, in each sample, the structure that a kernel compares."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from kelpy._errors import InputError, InvalidTypeError, MissingExtraError, SampleError, suggestion
from kelpy._types import Samples
from kelpy.structures.pair import Pair

_MOST_NAMES_LISTED = 20  # in a message
_MISSING = "the value is missing, as from an empty cell: fill it in, or drop the sample"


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
        elif (parts := representations_of(sample)) is not None:
            sample = _only_part(sample, parts, wanted, position)
        try:
            structures.append(wanted.convert(sample))
        except MissingExtraError:
            raise  # which is no fault of this sample
        except InputError as error:
            where = "" if representation is None else f"in {representation!r}, "
            cause = _MISSING if is_missing(sample) else f"{error}{_pair_hint(sample)}"
            raise SampleError(position, f"{where}{cause}") from None
    return structures


def plain_parts(samples: list[Any], representation: str | None) -> list[Any]:
    """A quick guess at what `select` would convert, with None where a sample needs a closer look."""
    if representation is None:
        return samples
    if type(representation) is not str:
        return [None] * len(samples)
    return [sample.get(representation) if type(sample) is dict else None for sample in samples]


def named_part(sample: Any, name: str, position: int) -> Any:
    """The representation `name` of the example at `position`."""
    if type(sample) is dict and name in sample and not isinstance(sample[name], float | int):
        return sample[name]  # the usual case, in which the other parts need no look
    parts = representations_of(sample)
    # A table's row of numbers is a vector too. But digits name LIBSVM's features, which are no columns.
    if parts is None and isinstance(sample, Mapping) and not str(name).isdigit() and _keys_for(name, sample):
        parts = sample
    if parts is None:
        what = "vector" if isinstance(sample, Mapping | np.ndarray) else type(sample).__name__
        remedy = f"pass examples such as {{{name!r}: ...}}, or name no representation"
        cause = f"a bare {what} has no representation {name!r}: {remedy}"
        raise SampleError(position, f"{cause}{_pair_hint(sample)}")
    if len(keys := _keys_for(name, parts)) == 1:
        return parts[keys[0]]
    if isinstance(sample, Pair):
        cause = f"this pair has no {name!r} of its own, but {_listed(parts)}"
        raise SampleError(position, f"{cause}: to compare its members, use a kernel on pairs")
    raise SampleError(position, f"there is no representation {name!r}: {suggestion(name, parts)}")


def _keys_for(name: str, parts: Mapping[str, Any]) -> list[str]:
    """The name itself, or else its spellings in other letter cases."""
    for key in (name, str(name)):
        if key in parts:
            return [key]
    return [key for key in parts if str(key).lower() == str(name).lower()]


def keys_read(parts: Mapping[str, Any], representation: str | None, wanted: Structure) -> list[str]:
    """The names among an example's representations that `select` would choose from."""
    if representation is None:
        return [name for name, part in parts.items() if wanted.recognizes(part)]
    return _keys_for(representation, parts)


def is_missing(part: object) -> bool:
    """Whether this is what a frame has for an empty cell, or a row of nothing else."""
    if isinstance(part, dict):
        return bool(part) and all(not isinstance(cell, dict) and is_missing(cell) for cell in part.values())
    return part is None or (isinstance(part, float) and math.isnan(part)) or type(part).__name__ == "NAType"


def _pair_hint(sample: object) -> str:
    is_pair = isinstance(sample, tuple) and len(sample) == 2
    return ". For pairs, use a kernel on pairs" if is_pair else ""


def is_named_vector(sample: object) -> bool:
    if not isinstance(sample, Mapping):
        return False
    # The first test is the quick one, for the usual value.
    return all(type(value) is float or isinstance(value, Number | np.bool_) for value in sample.values())


def representations_of(sample: Any) -> Mapping[str, Any] | None:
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
    found = keys_read(parts, None, wanted)
    if len(found) == 1:
        return parts[found[0]]
    if found:
        cause = f"it has several {wanted.name}s, so name one as the representation: {_listed(found)}"
    elif isinstance(sample, Pair):
        cause = f"this pair has no {wanted.name} of its own: use a kernel on pairs"
    elif empty := [name for name, part in parts.items() if is_missing(part)]:
        cause = f"it has no {wanted.name}, and in {_listed(empty)}, {_MISSING}"
    else:
        cause = f"expected a {wanted.name}, but it has only {_listed(parts)} (text must be named)"
    raise SampleError(position, cause)


def _listed(names: Iterable[str]) -> str:
    shown = itertools.islice(names, _MOST_NAMES_LISTED)
    return ", ".join(map(repr, shown)) or "no representation"
