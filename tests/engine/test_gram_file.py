"""`gram(..., out="K.npy")`, through every way of being stopped."""

import contextlib
import errno
import io
import itertools
import json
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import samples
from helpers import DATA, assert_close, run_python, start_python

import kelpy
from kelpy.engine import tiles
from kelpy.engine.files import partial_file
from kelpy.engine.files.progress_record import Area, Rectangle, stacked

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


def interrupt(path, rows=X, **options):
    kernel = Fuse()
    kernel.length, kernel.blow = 15_000, press_ctrl_c
    with pytest.raises(KeyboardInterrupt):
        kernel.gram(rows, out=path, n_jobs=1, **options)


def leave_unfinished(kernel, *sides, **options):
    """Stop when every tile is written and recorded, just before the file is finished."""

    def stop(partial):
        partial.record()
        raise KeyboardInterrupt

    with mock.patch.object(partial_file.PartialFile, "finish", stop), pytest.raises(KeyboardInterrupt):
        kernel.gram(*sides, **options)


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


@pytest.fixture
def written(monkeypatch):
    """The tiles that go to a file from now on."""
    found = []
    write = partial_file.PartialFile.write

    def noting(partial, tile, values):
        found.append(tile)
        write(partial, tile, values)

    monkeypatch.setattr(partial_file.PartialFile, "write", noting)
    return found


def test_it_resumes_after_ctrl_c_and_keeps_the_old_result_until_then(path):
    np.save(path, np.eye(2))
    interrupt(path)
    assert np.load(path).shape == (2, 2)
    assert_resumes(path)


def test_it_resumes_after_a_kill(path):
    code = """
        import time
        from engine.test_gram_file import Fuse, X, partial_file
        partial_file.SECONDS_BETWEEN_RECORDS, kernel = 0, Fuse()
        kernel.length, kernel.blow = 15_000, lambda: (print("midway", flush=True), time.sleep(200))
        kernel.gram(X, out=sys.argv[1], n_jobs=1)
    """
    with start_python(code, path) as process:
        try:
            assert process.stdout.readline() == "midway\n"
            with pytest.raises(BlockingIOError, match="Another call"):
                Fuse().gram(X, out=path)
        finally:
            process.kill()
    assert not path.exists()
    assert_resumes(path)


@pytest.mark.skipif(os.name != "posix", reason="it needs a limit on the size of files")
def test_it_resumes_after_the_disk_refuses_a_write(path):
    code = """
        import resource
        from engine.test_gram_file import Fuse, X, partial_file
        partial_file.SECONDS_BETWEEN_RECORDS, kernel = 0, Fuse()
        kernel.length, kernel.blow = 15_000, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            kernel.gram(X, out=sys.argv[1], n_jobs=1)
        except OSError as error:
            print(error.errno)
    """
    assert run_python(code, path) == str(errno.EFBIG)
    assert_resumes(path)


def test_it_resumes_after_the_disk_fills(path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(partial_file, "SECONDS_BETWEEN_RECORDS", 0)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        kernel = Fuse()
        kernel.length, kernel.blow = (
            15_000,
            lambda: patch.setattr(partial_file.PartialFile, "_write_at", refuse),
        )
        kernel.gram(X, out=path, n_jobs=1)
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


@pytest.mark.parametrize("samples_a_side", [1, 2, 3, 4])
def test_progress_of_version_1_still_resumes(path, shrink_tiles, written, samples_a_side):
    """Never write these files again: users hold ones like them. Their tiles had four samples a side."""
    for suffix in "partial", "progress":
        shutil.copy(DATA / f"gram-v1.npy.{suffix}", f"{path}.{suffix}")
    shrink_tiles(samples_a_side)
    trees, kernel = [f"(a {' b' * k})" for k in range(12)], kelpy.SubSetTreeKernel(lam=0.5)
    assert_close(kernel.gram(trees, out=path), kernel.gram(trees))
    was_done = np.zeros((12, 12), bool)
    was_done[:8, 8:] = was_done[:4, 4:8] = True
    assert written
    assert not any(was_done[tile.rows, tile.columns].all() for tile in written)


def test_it_resumes_a_file_from_when_the_reader_dropped_node_vectors(path, rng, request):
    graphs = samples.many(samples.attributed_graph, rng, 9)
    bare = [samples.renumbered(graph, range(graph.n_nodes), None) for graph in graphs]
    kernel = kelpy.WeisfeilerLehmanKernel()
    leave_unfinished(kernel, [{"graph": graph} for graph in bare], out=path)
    written = request.getfixturevalue("written")
    assert_close(kernel.gram([{"graph": graph} for graph in graphs], out=path), kernel.gram(bare))
    assert not written


def test_other_node_vectors_start_it_afresh(path, monkeypatch):
    monkeypatch.setattr(
        "kelpy.engine.files.gram_file._still_agrees", lambda *_: True
    )  # so the record decides
    graphs = [kelpy.Graph([(0, 1)], node_vectors=[k, 1]) for k in range(12)]
    kernel = kelpy.GraphHopperKernel()
    leave_unfinished(kernel, graphs, out=path)
    graphs[5] = kelpy.Graph([(0, 1)], node_vectors=[7, 7])
    assert_close(kernel.gram(graphs, out=path), kernel.gram(graphs))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("is_symmetric", [True, False])
def test_any_kernel_resumes_under_other_cuts(case, rng, path, shrink_tiles, request, is_symmetric, dtype):
    rows = samples.many(case.sample, rng, 9)
    columns = None if is_symmetric else samples.many(case.sample, rng, 7)
    shrink_tiles(5)
    leave_unfinished(case.kernel, rows, columns, out=path, dtype=dtype)
    written = request.getfixturevalue("written")
    shrink_tiles(3)
    resumed = case.kernel.gram(rows, columns, out=path, dtype=dtype)
    assert written == []
    np.testing.assert_allclose(resumed, case.kernel.gram(rows, columns), rtol=1e-6, atol=1e-12)


def test_only_a_symmetric_matrix_has_its_transposes_done(path):
    """This one is square, and stops with a part of its first columns done."""
    reverse = X[::-1]
    interrupt(path, Y=reverse)
    np.testing.assert_array_equal(Fuse().gram(X, reverse, out=path), 0.5 * np.outer(X, reverse))


def test_a_rectangle_below_the_diagonal_stands_for_its_transpose(path):
    job = partial_file.GramJob(lambda: "any", (4, 4), np.dtype(float), is_symmetric=True)
    below = tiles.Tile(slice(2, 4), tiles.Block(slice(0, 2), None), mirrored=True)
    with contextlib.closing(partial_file.PartialFile(path, job)) as partial:
        partial.restart()
        partial.write(below, np.ones((2, 2)))
        partial.record()
    with contextlib.closing(partial_file.PartialFile(path, job)) as partial:
        assert partial.resume()
        assert partial.has(tiles.Tile(slice(0, 2), tiles.Block(slice(2, 4), None)))


def test_an_area_covers_what_a_mask_does(rng):
    def rectangle():
        return Rectangle(*sorted(rng.sample(range(8), 2)), *sorted(rng.sample(range(5), 2)))

    for _ in range(300):
        pieces = [rectangle() for _ in range(rng.randrange(9))]
        mask = np.zeros((7, 4), bool)
        for top, bottom, left, right in pieces:
            mask[top:bottom, left:right] = True
        area = Area(stacked(pieces))
        for asked in (rectangle() for _ in range(20)):
            assert area.covers(asked) == mask[asked.top : asked.bottom, asked.left : asked.right].all()


def test_the_record_has_one_rectangle_for_a_column_of_tiles(path):
    leave_unfinished(Fuse(), X, [1], out=path)
    assert json.loads(Path(f"{path}.progress").read_text())["done"] == [[0, 200, 0, 1]]


class Table(kelpy.Kernel):
    """Looks its values up. They are no part of the job."""

    def value(self, x, y):
        return self.values[x, y]


@pytest.mark.parametrize(
    ("before", "after", "dtype", "is_kept"),
    [
        (2.0, 2 + 1e-14, "f8", True),
        (2.0, 2 + 1e-8, "f8", False),
        (0.0, 1e-15, "f8", True),  # where terms cancel
        (1 + 2**-24 - 1e-15, 1 + 2**-24 + 1e-15, "f4", True),  # these round to different neighbours
        (2.0, 2 + 1e-5, "f4", False),
    ],
)
def test_progress_is_kept_if_it_agrees_to_rounding(path, request, before, after, dtype, is_kept):
    kernel = Table()
    kernel.values = np.ones((5, 5))
    kernel.values[0, 0] = 1e30  # must not hide a change elsewhere
    kernel.values[2, 3] = before
    leave_unfinished(kernel, range(5), range(5), out=path, dtype=dtype)
    written = request.getfixturevalue("written")
    kernel.values[2, 3] = after
    kernel.gram(range(5), range(5), out=path, dtype=dtype)
    assert (written == []) == is_kept


@pytest.mark.parametrize("position", range(0, 200, 40))
def test_a_change_that_only_the_fingerprint_sees_drops_the_progress(path, position):
    """One tile is computed again, and most of these samples are not in it."""
    leave_unfinished(Fuse(), X, out=path)
    changed = X.copy()
    changed[position] = 7
    np.testing.assert_array_equal(Fuse().gram(changed, out=path), 0.5 * np.outer(changed, changed))


def test_a_second_writer_is_refused_and_disturbs_nothing(path):
    def write_too():
        for _ in range(2):  # the first refusal must leave the lock in place
            with pytest.raises(BlockingIOError, match="Another call is writing this matrix"):
                Fuse(2).gram(X, out=path)

    kernel = Fuse()
    kernel.length, kernel.blow = 15_000, write_too
    np.testing.assert_array_equal(kernel.gram(X, out=path, n_jobs=1), 0.5 * np.outer(X, X))
    assert os.listdir(path.parent) == ["K.npy"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_works(path, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    if os.name == "posix":
        monkeypatch.setattr("fcntl.flock", refuse)
    else:
        monkeypatch.setattr("filelock.FileLock._acquire", refuse)
    interrupt(path)
    assert sorted(os.listdir(path.parent)) == ["K.npy.partial", "K.npy.progress"]
    Path(f"{path}.lock").touch()  # as a kill leaves it
    assert_resumes(path)


def test_too_little_space_is_refused_first(path):
    with pytest.raises(OSError, match="more disk space"):
        kelpy.LinearKernel().gram(np.broadcast_to(0.0, (10**9, 1)), out=path)
    assert not os.listdir(path.parent)


def test_an_overflow_leaves_nothing(path):
    with pytest.raises(OverflowError):
        kelpy.LinearKernel().gram([[1e200]], out=path)
    assert not os.listdir(path.parent)


def test_an_overflow_of_float32_is_refused(path):
    with pytest.raises(OverflowError, match="does not fit float32"):
        kelpy.LinearKernel().gram([[1e30]], out=path, dtype=np.float32)


def test_a_partial_file_that_was_cut_short_is_not_resumed(path):
    leave_unfinished(Fuse(), X, out=path)
    partial = Path(f"{path}.partial")
    os.truncate(partial, partial.stat().st_size - 8)
    np.testing.assert_array_equal(Fuse().gram(X, out=path), 0.5 * np.outer(X, X))


def test_a_record_is_not_believed_about_another_calls_file(path):
    """Both calls had one job, and both wrote the tile that is computed again."""
    leave_unfinished(Fuse(), X, out=path)
    other = path.with_name("other.npy")
    interrupt(other)
    os.replace(f"{other}.partial", f"{path}.partial")
    np.testing.assert_array_equal(Fuse().gram(X, out=path), 0.5 * np.outer(X, X))


def test_values_reach_the_disk_before_the_record_that_lists_them(path, monkeypatch):
    events = []

    def note(event, module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: (events.append(event), function(*given))[1])

    note("write", partial_file.PartialFile, "_write_at")
    note("sync", os, "fsync")
    note("record", partial_file, "write_record")
    interrupt(path)
    before_records = [first for first, second in itertools.pairwise(events) if second == "record"]
    assert set(before_records) == {"sync"}


@pytest.mark.skipif(not hasattr(os, "pwrite"), reason="it needs pwrite")
def test_a_short_write_is_continued(path, monkeypatch):
    pwrite = os.pwrite
    monkeypatch.setattr(os, "pwrite", lambda file, data, offset: pwrite(file, data[:13], offset))
    np.testing.assert_array_equal(Fuse().gram(X[:9], out=path), 0.5 * np.outer(X[:9], X[:9]))


def test_the_file_grows_in_steps(path, monkeypatch):
    sizes = []

    class Noting(io.FileIO):
        def truncate(self, size):
            sizes.append(size)
            return super().truncate(size)

    monkeypatch.setattr(io, "FileIO", Noting)
    monkeypatch.setattr(partial_file, "GROWTH_STEP", 300)
    np.testing.assert_array_equal(Fuse().gram(X[:9], out=path), 0.5 * np.outer(X[:9], X[:9]))
    assert sizes == [0, 300, 600, path.stat().st_size]


def test_a_corrupt_record_alone_leaves_no_partial_file(path):
    Path(f"{path}.progress").write_text("{")
    with pytest.raises(kelpy.FormatError, match="corrupt"):
        Fuse().gram(X, out=path)
    assert os.listdir(path.parent) == ["K.npy.progress"]


def test_resuming_needs_no_space_for_what_is_written(path, monkeypatch):
    leave_unfinished(Fuse(), X, out=path)
    full_disk = shutil.disk_usage(path.parent)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: full_disk)
    with pytest.raises(OSError, match="more disk space"):
        Fuse().gram(X, out=path.with_name("fresh.npy"))
    np.testing.assert_array_equal(Fuse().gram(X, out=path), 0.5 * np.outer(X, X))


def test_a_link_leads_to_the_file_that_is_replaced(path):
    link = path.with_name("link.npy")
    with contextlib.suppress(OSError):  # Windows asks for a privilege
        link.symlink_to(path)
    if not link.is_symlink():
        pytest.skip("this system makes no links")
    Fuse().gram([2], out=link)
    assert link.is_symlink()
    assert np.load(path).tolist() == [[2]]


def test_earlier_results_keep_their_values_when_the_file_is_replaced(tmp_path):
    path = tmp_path / "λ.npy"
    results = [Fuse(scale).gram([2], out=path) for scale in (1, 2, 3)]
    assert [result.item() for result in results] == [4, 8, 12]
    assert np.load(path).item() == 12
    assert (results[-1].filename, results[-1].flags.writeable) == (str(path), False)
    del results
    assert os.listdir(tmp_path) == ["λ.npy"]


def test_no_work_is_lost_if_the_old_file_cannot_be_replaced(path):
    np.save(path, np.eye(2))
    with contextlib.ExitStack() as stack:
        stack.enter_context(open(path, "rb"))  # which is enough on Windows
        if os.name != "nt":
            stack.enter_context(mock.patch("os.replace", refusing_to_replace(path)))
        with pytest.raises(PermissionError):
            Fuse().gram(X, out=path, n_jobs=1)
    assert np.load(path).shape == (2, 2)
    assert_resumes(path)


def refusing_to_replace(path, replace=os.replace):
    def refusing(source, target):
        if Path(target) == path:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), target)
        replace(source, target)

    return refusing


def test_an_index_writes_a_file_too(tmp_path):
    index = kelpy.LinearKernel().index([[1, 0], [1, 2]])
    index.gram([[3, 4]], out=tmp_path / "K.npy", dtype=np.float32)
    stored = np.load(tmp_path / "K.npy")
    assert (stored.tolist(), stored.dtype) == ([[3, 11]], np.float32)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_columns", [None, 3, 150])
@pytest.mark.parametrize("seconds", [0, 60])
@pytest.mark.parametrize(("largest_single", "height"), [(0, 80), (1e9, 200)])
def test_quick_tiles_are_written_as_sheets(
    path, monkeypatch, shrink_tiles, written, seconds, n_columns, dtype, largest_single, height
):
    monkeypatch.setattr("kelpy.engine.files.sheets.LARGEST_SINGLE_SHEET", largest_single)
    shrink_tiles(10)  # explicit features take twice as many
    monkeypatch.setattr(partial_file, "SECONDS_BETWEEN_RECORDS", seconds)
    monkeypatch.setattr(os, "fsync", lambda file: None)
    rows = np.random.default_rng(0).integers(-9, 9, (200, 4))
    columns = None if n_columns is None else rows[:n_columns] + 1
    found = kelpy.LinearKernel().gram(rows, columns, out=path, dtype=dtype, n_jobs=3)
    np.testing.assert_array_equal(found, rows @ (rows if columns is None else columns).T)
    assert max(tile.shape[0] for tile in written) == (height if seconds else 20)


def test_a_short_job_takes_no_fingerprint(path, monkeypatch):
    monkeypatch.setattr(partial_file, "SECONDS_BETWEEN_RECORDS", 60)
    monkeypatch.setattr("kelpy.storage.fingerprint.fingerprint", None)
    assert kelpy.LinearKernel().normalized().gram([[2.0]], out=path).tolist() == [[1]]


def test_a_kernel_that_changes_its_samples_still_resumes(path, written):
    class Noting(kelpy.Kernel):
        def value(self, x, y):
            x["seen"] = True
            return x["size"] * y["size"]

    leave_unfinished(Noting(), [{"size": 2}], out=path)
    written.clear()
    assert Noting().gram([{"size": 2}], out=path).tolist() == [[4]]
    assert written == []
