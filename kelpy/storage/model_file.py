"""Saves and loads kelpy's objects, without pickle. docs/storage.md defines the file."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from kelpy._errors import FormatError, InvalidTypeError, InvalidValueError, MissingExtraError
from kelpy._types import PathLike, Samples
from kelpy.engine.index import Index
from kelpy.storage import registry
from kelpy.storage.content import Frozen, freeze, thaw

Loaded: TypeAlias = Any  # of whichever class the file names

OBJECT_TAG = "object"
_LONGEST_DETAIL = 200  # of a message, which may quote the file

registry.stored_as("Index")(Index)


def save(thing: object, path: PathLike) -> None:
    """Write a kernel, an index, a mapper or an estimator of kelpy's to one file, without pickle.

    The file has all that `load` needs, such as word vectors. Of any samples that the object holds, it has
    only the representations that the kernel reads.

    Parameters
    ----------
    thing : object
        A kernel, an `Index`, a `FeatureMapper` or a `WLSubtreeMapper`; or a ``KernelClassifier``,
        ``KernelRegressor`` or ``GramTransformer``. Its fit is saved with it.
    path : str or path
        The file, which is written whole or not at all.

    Raises
    ------
    TypeError
        If `thing` is none of those.
    ValueError
        If it holds something that only pickle can store, such as a function or a class of your own.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.save(kelpy.SubTreeKernel().index(["(a b)", "(a c)"]), "trees.kelpy")
    """
    from kelpy.storage import archive  # zipfile would slow down `import kelpy`

    if not hasattr(thing, "_stored_parameters"):
        cause = (
            f"save(thing, path) takes kelpy's kernels, indexes, mappers and estimators, not {_named(thing)}"
        )
        is_search = hasattr(thing, "best_estimator_")
        raise InvalidTypeError(f"{cause}: save its best_estimator_" if is_search else cause)
    archive.write(_freeze_object(thing), path)


def _freeze_object(value: Any) -> Frozen:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None  # the fit no longer needs it
    if (entry := registry.entry_of(type(value))) is None:
        raise InvalidValueError(f"this model holds {_named(value)}, which cannot be saved without pickle")
    _check_parameters(value)
    content = [value._stored_parameters(), value._stored_fit()]
    if output := getattr(value, "_sklearn_output_config", {}).get("transform"):
        content.append(output)
    return OBJECT_TAG, entry.name, freeze(content, _freeze_object, exact=True)


def as_loaded(samples: Samples) -> Samples:
    """What a file would give back for these samples."""
    return thaw(freeze(samples, _freeze_object, exact=True), _refuse)


def _named(value: object) -> str:
    if callable(value) and hasattr(value, "__qualname__"):
        return f"the {'class' if isinstance(value, type) else 'function'} {value.__qualname__}"
    name = type(value).__name__
    return f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def _check_parameters(value: Any) -> None:
    if hasattr(value, "_checked"):
        value._checked()


def load(path: PathLike) -> Loaded:
    """Read what `save` wrote. It runs no code from the file, and builds only kelpy's own classes.

    Parameters
    ----------
    path : str or path
        The file. It may also be one that `LatentSemanticKernel.save` wrote, in any release.

    Returns
    -------
    object
        An object of the class that was saved, ready to use.

    Raises
    ------
    FormatError
        If the file is damaged, is no model, or needs a newer kelpy.

    Examples
    --------
    >>> import kelpy
    >>> kelpy.save(kelpy.SubTreeKernel(lam=0.5).normalized(), "kernel.kelpy")
    >>> kelpy.load("kernel.kelpy")
    NormalizationKernel(SubTreeKernel(lam=0.5))
    """
    from kelpy.storage import archive

    with open(path, "rb") as file:
        try:
            model, shared = archive.read(file, path)
            values = {(archive.SHARED_TAG, str(k)): thaw(each, _refuse) for k, each in enumerate(shared)}
            return _Loader(values).object(model)
        except (MemoryError, MissingExtraError):
            raise
        except archive.NewerFormatError as error:
            raise FormatError(path, None, f"{error}, which needs a newer kelpy") from None
        except Exception as error:  # whatever a damaged file makes the checks raise
            detail = f"{type(error).__name__}: {str(error)[:_LONGEST_DETAIL]}"
            cause = f"this is not a kelpy model, or it is corrupt ({detail})"
            raise FormatError(path, None, cause) from error


def _refuse(frozen: Any) -> Any:
    raise InvalidValueError(f"the tag {frozen[0]!r} is out of place, or needs a newer kelpy")


class _Loader:
    def __init__(self, shared: dict[tuple[str, str], Any]) -> None:
        self.shared = shared

    def value(self, frozen: Any) -> Any:
        if frozen[0] != OBJECT_TAG and frozen in self.shared:
            return self.shared[frozen]
        return self.object(frozen)

    def object(self, frozen: Any) -> Any:
        if frozen[0] != OBJECT_TAG:
            _refuse(frozen)
        _, name, content = frozen
        cls = registry.entry_named(name).cls
        parameters, fit, *output = thaw(content, self.value)
        made = cls(**parameters)
        _check_parameters(made)
        if fit is not None:
            made._restore_fit(fit)
        if output:
            made.set_output(transform=output[0])
        return made
