"""Objects with parameters: scikit-learn's protocol, checks, and what is stored of them."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from kelpy._errors import InvalidValueError, suggestion
from kelpy._parameters import REQUIRED, Parameter, is_default, parameter
from kelpy.storage import registry, spec_writing

MOST_ITEMS_SHOWN = 12


class Parameterized:
    """An object that stores each constructor argument, unchanged, under the argument's name."""

    #: What `registered` found in the class's body. A user's own class has none.
    _declared: ClassVar[Mapping[str, Parameter]] = {}
    _spec_type_key: ClassVar[str] = registry.KERNEL_TYPE_KEY
    _why_no_spec: ClassVar[str] = "a spec cannot hold your own code"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, by name.

        Parameters
        ----------
        deep : bool, default True
            Whether to list the parameters of nested objects too, under names such as ``base__lam`` and
            ``kernels__0__lam``.

        Returns
        -------
        dict

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel().normalized().get_params()["base__lam"]
        0.4
        """
        own = {name: getattr(self, name) for name in _defaults_of(type(self))}
        params = own.copy()
        if deep:
            for path, part in nested_parts(own):
                params[path] = part
                params |= {f"{path}__{name}": value for name, value in part.get_params().items()}
        return params

    def set_params(self, **params: object) -> Self:
        """Change parameters in place. Their values are checked when they are used.

        Parameters
        ----------
        **params
            The new values, under the names that `get_params` gives.

        Returns
        -------
        self

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel().normalized().set_params(base__lam=0.2)
        NormalizationKernel(SubSetTreeKernel(lam=0.2))
        """
        # Outer ones first, so that base=... and base__lam=... may come together.
        for path in sorted(params, key=lambda path: path.count("__")):
            known = self.get_params()
            if path not in known:
                raise InvalidValueError(
                    f"{type(self).__name__} has no parameter {path!r}: {suggestion(path, known)}"
                )
            owner, _, name = path.rpartition("__")
            if name.isdigit():
                items = list(known[owner])
                items[int(name)] = params[path]
                self.set_params(**{owner: items})
            elif owner:
                known[owner].set_params(**{name: params[path]})
            else:
                setattr(self, name, params[path])
        return self

    def to_spec(self) -> dict[str, Any]:
        """Return KeLP's JSON for this object, which `kelpy.load_kernel` reads.

        Returns
        -------
        dict

        Raises
        ------
        ValueError
            If the object holds a function, a fit or an in-memory matrix, or is of your own class.

        Examples
        --------
        >>> import kelpy
        >>> kelpy.SubSetTreeKernel("grct", lam=0.2).to_spec()
        {'kernelType': 'sstk', 'representation': 'grct', 'lambda': 0.2, 'includeLeaves': True}
        """
        entry = registry.entry_of(type(self))
        if entry is None or entry.spec_name is None:
            raise InvalidValueError(f"{type(self).__name__} has no spec: {self._why_no_spec}")
        return spec_writing.spec_of(entry, self._spec_parameters())

    def __repr__(self) -> str:
        shown = []
        for position, (name, default) in enumerate(_defaults_of(type(self)).items()):
            value = getattr(self, name, default)
            if not is_default(value, default):
                goes_unnamed = position == 0 and name in ("base", "kernels", "representation")
                shown.append(brief(value) if goes_unnamed else f"{name}={brief(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def _checked(self) -> Self:
        """A twin whose parameters, nested ones too, are checked and plain. Only such twins compute."""
        if not self._declared:
            return self
        twin = object.__new__(type(self))  # several times quicker than copy.copy, which shows in `value`
        vars(twin).update(vars(self))
        for name, declared in self._declared.items():
            setattr(twin, name, declared.domain.checked(name, getattr(self, name)))
        return twin

    def _spec_parameters(self) -> dict[str, Any]:
        """The parameters as a spec must have them."""
        return self.get_params(deep=False)

    def _stored_parameters(self) -> dict[str, Any]:
        """The parameters that model files and fingerprints hold."""
        params = self.get_params(deep=False)
        for name, declared in self._declared.items():
            if declared.added_later and name in params and is_default(params[name], declared.default):
                del params[name]
        return params

    def _stored_fit(self) -> Any:
        """What a model file holds of a fit, in values that `storage.content` takes; or None."""
        return None

    def _restore_fit(self, stored: Any) -> None:
        """Undo `_stored_fit`. What comes from a file must be checked."""
        raise InvalidValueError(f"{type(self).__name__} has no fit")

    def _identity(self) -> dict[str, Any]:
        """All that its values depend on, for fingerprints."""
        return self._stored_parameters()


P = TypeVar("P", bound=Parameterized)


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(parameter,))
def registered(name: str, *, spec: str | None = None) -> Callable[[type[P]], type[P]]:
    """Make a class one of kelpy's own, with a constructor for the parameters that its body declares.

    The body declares all of them, in their stored order. `name` is the class's name in stored files, and
    `spec` its name in specs and on the command line. Neither may ever change.
    """

    def register(cls: type[P]) -> type[P]:
        declared = {key: value for key, value in vars(cls).items() if isinstance(value, Parameter)}
        cls._declared = declared
        cls.__init__ = _constructor(cls, declared)  # type: ignore[method-assign]
        for key, each in declared.items():
            if each.default is REQUIRED:
                delattr(cls, key)
            else:
                setattr(cls, key, each.default)  # an old pickle, which lacks a new parameter, finds it here
        registry.register(registry.Entry(cls, name, declared, spec, cls._spec_type_key))
        return cls

    return register


def _constructor(cls: type, declared: Mapping[str, Parameter]) -> Any:
    """A dataclass's __init__. The class itself stays plain, since libraries take dataclasses apart."""
    annotations = inspect.get_annotations(cls)
    fields = []
    for name, each in declared.items():
        default: Any = dataclasses.MISSING if each.default is REQUIRED else each.default
        fields.append((name, annotations[name], dataclasses.field(default=default, kw_only=each.kw_only)))
    namespace = {"__module__": cls.__module__, "__doc__": cls.__doc__}
    template = dataclasses.make_dataclass(cls.__name__, fields, namespace=namespace, eq=False, repr=False)
    return vars(template)["__init__"]


def _read_defaults(cls: type) -> dict[str, Any]:
    """The constructor's parameters, with their defaults or REQUIRED."""
    parameters = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


_defaults_of: Callable[[type], dict[str, Any]] = functools.cache(_read_defaults)


def nested_parts(params: Mapping[str, Any]) -> Iterator[tuple[str, Parameterized]]:
    """The objects with parameters among these values, and in their lists, each with its path."""
    for name, value in params.items():
        if isinstance(value, Parameterized):
            yield name, value
        elif isinstance(value, list | tuple):
            yield from ((f"{name}__{k}", v) for k, v in enumerate(value) if isinstance(v, Parameterized))


def brief(value: Any) -> str:
    if len(shape := getattr(value, "shape", ())) == 2:
        return "<{} x {} matrix>".format(*shape)
    if isinstance(value, list | tuple) and len(value) > MOST_ITEMS_SHOWN:
        return f"<{len(value):,} items>"
    return repr(value)
