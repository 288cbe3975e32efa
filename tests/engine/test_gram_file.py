"""`gram(..., out="K.npy")`, through every way of being stopped."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, run_python, start_python

import kelpy
from kelpy.engine import gram_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals and locks")
X = list(range(200))  # in several tiles


class Fuse(kelpy.Kernel):
    """Counts its calls, and calls `blow` at the `length`-th. Those are no part of the job."""

    calls, length, blow, offset = 0, None, None, 0

    def __init__(self, scale=0.5):
        self.scale = scale

    def value(self, x, y):
        self.calls += 1
        if self.calls == self.length:
            self.blow()
        return self.scale * x * y + self.offset


def press_ctrl_c():
    raise KeyboardInterrupt


def interrupt(path, samples=X, **options):
    kernel = Fuse()
    kernel.length, kernel.blow = 15_000, press_ctrl_c
    with pytest.raises(KeyboardInterrupt):
        kernel.gram(samples, out=path, n_jobs=1, **options)


def assert_resumes(path):
    with pytest.raises(ValueError, match="pickle"):  # NumPy's words for a file without its header
        np.load(f"{path}.partial")
    resumed, fresh = Fuse(), Fuse()
    resumed.gram(X, out=path, n_jobs=1)
    fresh.gram(X, out=path.with_name("fresh.npy"), n_jobs=1)
    assert path.read_bytes() == path.with_name("fresh.npy").read_bytes()
    assert resumed.calls < 0.8 * fresh.calls
    assert sorted(os.listdir(path.parent)) == ["K.npy", "fresh.npy"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "K.npy"


def test_it_resumes_after_ctrl_c_and_keeps_the_old_result_until_then(path):
    np.save(path, np.eye(2))
    interrupt(path)
    assert np.load(path).shape == (2, 2)
    assert_resumes(path)


def test_it_resumes_after_a_kill(path):
    code = """
        import time
        from engine.test_gram_file import Fuse, X, gram_file
        gram_file.SECONDS_BETWEEN_RECORDS, kernel = 0, Fuse()
        kernel.length, kernel.blow = 15_000, lambda: (print("midway", flush=True), time.sleep(200))
        kernel.gram(X, out=sys.argv[1], n_jobs=1)
    """
    with start_python(code, path) as process:
        try:
            assert process.stdout.readline() == "midway\n"
            with pytest.raises(BlockingIOError, match="Another call"):
                Fuse().gram(X, out=path)
        finally:
            process.send_signal(signal.SIGKILL)
    assert not path.exists()
    assert_resumes(path)


def test_it_resumes_after_the_disk_refuses_a_write(path):
    code = """
        import resource
        from engine.test_gram_file import Fuse, X
        kernel = Fuse()
        kernel.length, kernel.blow = 15_000, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            kernel.gram(X, out=sys.argv[1], n_jobs=1)
        except OSError as error:
            print(error.errno)
    """
    assert run_python(code, path) == str(errno.EFBIG)
    assert_resumes(path)


@pytest.mark.parametrize("change", ["parameter", "sample", "hidden state", "dtype", "partial file"])
def test_other_progress_is_never_reused(path, change):
    interrupt(path, [*X[:-1], 7] if change == "sample" else X, dtype="f4" if change == "dtype" else "f8")
    kernel = Fuse(0.25 if change == "parameter" else 0.5)
    kernel.offset = float(change == "hidden state")
    if change == "partial file":
        partial = Path(f"{path}.partial")
        partial.write_bytes(bytes(partial.stat().st_size))
    np.testing.assert_array_equal(kernel.gram(X, out=path), kernel.scale * np.outer(X, X) + kernel.offset)


def test_a_corrupt_or_newer_record_gets_an_error(path):
    interrupt(path)
    record = Path(f"{path}.progress")
    content = json.loads(record.read_text())
    for text, cause in [
        ("", "corrupt"),
        ("[1]", "corrupt"),
        (json.dumps(content | {"done": [[0, 200, 0, 50]]}), "corrupt"),
        (json.dumps(content | {"version": 2}), "newer kelpy"),
    ]:
        record.write_text(text)
        with pytest.raises(kelpy.FormatError, match=cause):
            Fuse().gram(X, out=path)


def test_progress_of_version_1_still_resumes(path, shrink_tiles, monkeypatch):
    """Never write these files again: users hold ones like them."""
    for suffix in "partial", "progress":
        shutil.copy(DATA / f"gram-v1.npy.{suffix}", f"{path}.{suffix}")
    shrink_tiles(4)
    monkeypatch.setattr(
        gram_file._PartialFile, "restart", lambda self: pytest.fail("the progress was dropped")
    )
    trees, kernel = [f"(a {' b' * k})" for k in range(12)], kelpy.SubSetTreeKernel(lam=0.5)
    np.testing.assert_array_equal(kernel.gram(trees, out=path), kernel.gram(trees))


def test_too_little_space_is_refused_first(path):
    with pytest.raises(OSError, match="more disk space"):
        kelpy.LinearKernel().gram(np.broadcast_to(0.0, (10**9, 1)), out=path)
    assert not os.listdir(path.parent)


def test_an_overflow_leaves_nothing(path):
    with pytest.raises(OverflowError):
        kelpy.LinearKernel().gram([[1e200]], out=path)
    assert not os.listdir(path.parent)
