"""Builds the Cython core. Everything else is declared in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SHARED = "kelpy._core._shared"  # Cython's support code, compiled once and not into every module
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


class PortableBuild(build_ext):
    """Gives AVX2 to the `*_avx2` modules alone, which are imported only where the CPU has it."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension: Extension) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        # Without fused multiply-adds, both builds of a loop round alike.
        flags = ["/O2"] if msvc else ["-O3", "-g1", "-ffp-contract=off"]
        if extension.name.endswith("_avx2") and sysconfig.get_platform().endswith(("x86_64", "amd64")):
            flags.append("/arch:AVX2" if msvc else "-mavx2")
        # For sanitizers and the like. Unlike CFLAGS, these come last, so they override the ones above.
        extension.extra_link_args = os.environ.get("KELPY_CFLAGS", "").split()
        extension.extra_compile_args = flags + extension.extra_link_args
        super().build_extension(extension)


extensions = [
    Extension(f"kelpy._core.{source.stem}", [source.as_posix()])
    for source in sorted(Path("kelpy/_core").glob("*.pyx"))
]
modules = cythonize(
    [*extensions, Extension(SHARED, sources=[])],
    build_dir="build/cython",
    compiler_directives=DIRECTIVES,
    shared_utility_qualified_name=SHARED,
)
setup(ext_modules=modules, cmdclass={"build_ext": PortableBuild})
