"""A digest of a kernel and its samples, by which a Gram file tells whose progress it holds.

Users' progress records hold these digests, so what goes into one is a stored format.
"""

import functools
import hashlib
import itertools
import json
import os
import pickle
import types
from collections.abc import Callable, Iterable
from typing import Any

from kelpy.storage import registry
from kelpy.storage.content import Frozen, freeze, without_node_vectors


def fingerprint(values: Iterable[Any], *, with_node_vectors: bool = True) -> str:
    """A digest of the values' content. What cannot be described gets a digest that never recurs."""
    digest = hashlib.sha256()
    encoder = json.JSONEncoder(check_circular=False, default=_digest_of_bytes)
    try:
        for value in values:
            frozen = freeze(value, _freeze_object)
            digest.update(
                encoder.encode(frozen if with_node_vectors else without_node_vectors(frozen)).encode()
            )
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return os.urandom(digest.digest_size).hex()
    return digest.hexdigest()


def fingerprint_when_needed(kernel: Any, samples: Iterable[Any]) -> Callable[[], str]:
    """A digest reads all of every sample, which can take as long as a small matrix, so it is put off.

    It is taken at once for a kernel with a user's code, since that may change itself or the samples.
    """
    digest = functools.cache(lambda: fingerprint(itertools.chain([kernel], samples)))
    parts = [kernel, *kernel.get_params().values()]
    if any(map(_is_users_code, parts)):
        digest()
    return digest


def former_fingerprint(kernel: Any, samples: Iterable[Any]) -> str:
    """What release 1 took for the same files, whose node attributes its reader dropped.

    None of its kernels reads a vector, and one that does cannot have run without them.
    """
    return fingerprint(itertools.chain([kernel], samples), with_node_vectors=False)


def _is_users_code(value: Any) -> bool:
    return (callable(value) or hasattr(value, "_identity")) and registry.entry_of(type(value)) is None


def _digest_of_bytes(data: bytes) -> dict[str, str]:
    return {"": hashlib.sha256(data).hexdigest()}


def _freeze_object(value: Any) -> Frozen:
    return "object", freeze(_identifying_parts(value), _freeze_object)


def _identifying_parts(value: Any) -> list[Any]:
    """Kernels go by their parameters, and users' functions and classes by their names and their code."""
    if isinstance(value, types.FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        held = [content for content in cells if content is not value and not isinstance(content, type)]
        return [value.__qualname__, value.__code__, value.__defaults__, value.__kwdefaults__, held]
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.ModuleType | type):
        return [value.__name__]
    if hasattr(value, "_identity"):
        entry = registry.entry_of(type(value))
        name = type(value).__name__ if entry is None else entry.name
        return [name, value._identity(), _users_methods(type(value))]
    return [pickle.dumps(value, protocol=4)]


def _users_methods(cls: type) -> list[types.FunctionType]:
    own = [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in ("kelpy", "builtins")]
    return [
        method for base in own for method in vars(base).values() if isinstance(method, types.FunctionType)
    ]
