"""Builds the Cython core. Everything else is declared in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("kelpy/_core")
TWINS = Path("build/twins")
TWIN_MARK = "# Built twice: see kelpy/_simd.py."
SHARED = "kelpy._core._shared"  # Cython's support code, compiled once and not into every module
MOST_WORKERS = 16  # more gain nothing, and Windows refuses over 61
N_WORKERS = min(os.cpu_count() or 1, MOST_WORKERS)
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
        self.parallel = self.parallel or N_WORKERS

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


def module_name(source: Path) -> str:
    return ".".join(source.with_suffix("").parts)


def avx2_twin(source: Path) -> Extension:
    """A second module that includes the same source."""
    twin = TWINS / source.with_stem(f"{source.stem}_avx2")
    if not twin.exists():  # writing it again would make every build compile it
        twin.parent.mkdir(parents=True, exist_ok=True)
        twin.write_text(f'include "{source.as_posix()}"\n')
    return Extension(f"{module_name(source)}_avx2", [twin.as_posix()])


def compiled_modules() -> list[Extension]:
    """Translates the sources to C, on every core."""
    sources = sorted(CORE.rglob("*.pyx"))
    extensions = [Extension(module_name(source), [source.as_posix()]) for source in sources]
    twinned = [source for source in sources if TWIN_MARK in source.read_text(encoding="utf-8")]
    if not sysconfig.get_platform().endswith(("aarch64", "arm64")):  # Arm would never import the twins
        extensions += [avx2_twin(source) for source in twinned]
    return cythonize(
        [*extensions, Extension(SHARED, sources=[])],
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        include_path=["."],
        shared_utility_qualified_name=SHARED,
        nthreads=N_WORKERS,
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(ext_modules=compiled_modules(), cmdclass={"build_ext": PortableBuild})
