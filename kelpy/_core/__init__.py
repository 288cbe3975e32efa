"""The compiled core: one dynamic program or parser a module, arrays in and out, without the GIL."""

from importlib.util import find_spec

if find_spec("kelpy._core.support.runtime") is None:
    raise ImportError(
        f"kelpy's core is not built in {__path__[0]}. A clone hides an installed kelpy from a Python that "
        "starts in it: change to another folder, or run pip install -e . in the clone"
    )
