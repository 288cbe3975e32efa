"""What the engine takes from the machine: BLAS's threads, cores and memory."""

import math
import os
import threading
import tomllib

import pytest
import scipy.linalg  # noqa: F401  # its BLAS is a second library
import threadpoolctl
from helpers import ROOT, run_python
from packaging.requirements import Requirement

import kelpy
from kelpy import _cgroups, _memory
from kelpy.engine import threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    with threadpoolctl.threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        yield


def test_every_blas_has_one_thread_during_a_call_and_its_own_afterwards(two_blas_threads):
    class Watching(kelpy.Kernel):
        def value(self, x, y):
            return max(blas_threads())

    assert Watching().gram([0]).item() == 1
    assert blas_threads() == {2}


@pytest.mark.skipif(os.name != "posix", reason="it needs fork")
def test_a_forked_child_gets_its_blas_threads_back(two_blas_threads):
    code = """
        import os, threading, warnings, threadpoolctl, kelpy
        warnings.simplefilter("ignore", DeprecationWarning)
        threadpoolctl.threadpool_limits(2, "blas")
        busy, forked = threading.Event(), threading.Event()
        class Waiting(kelpy.Kernel):
            def value(self, x, y):
                busy.set()
                return forked.wait()
        threading.Thread(target=Waiting().gram, args=[[0]]).start()
        busy.wait()
        if os.fork() == 0:
            os._exit(min(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))
        forked.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code) == "2"


def test_a_seeded_latent_fit_does_not_depend_on_blas_threads():
    """In a new process, where the fit itself is what loads SciPy's BLAS."""
    code = """
        import hashlib, numpy as np, kelpy
        X = np.random.default_rng(0).random((900, 8))
        latent = kelpy.LatentSemanticKernel(kelpy.RbfKernel(kelpy.LinearKernel()), random_state=0)
        print(hashlib.sha256(latent.fit_transform(X)).hexdigest())
    """
    settings = [{"OMP_NUM_THREADS": n, "OPENBLAS_NUM_THREADS": n} for n in "12"]
    assert len({run_python(code, env=os.environ | setting) for setting in settings}) == 1


@pytest.mark.parametrize(("platform", "takes_numpy_1"), [("linux", True), ("win32", False)])
def test_no_numpy_is_allowed_whose_default_integer_has_32_bits(platform, takes_numpy_1):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    allowed = [
        "1.26.4" in needed.specifier
        for needed in map(Requirement, project["dependencies"])
        if needed.name == "numpy"
        and (not needed.marker or needed.marker.evaluate({"sys_platform": platform}))
    ]
    assert all(allowed) == takes_numpy_1


def test_the_default_threads_respect_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1,4")
    assert threads.usable_cores() == 1


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """A function that lays out control groups, from the process's membership and each file's text."""

    def lay_out(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(_cgroups, "MEMBERSHIP", tmp_path / "membership")
        monkeypatch.setattr(_cgroups, "MOUNT", tmp_path)

    return lay_out


def test_the_tightest_group_of_version_2_counts(groups):
    groups(
        "0::/slurm/job/step",
        {
            "slurm/memory.max": 9000,
            "slurm/memory.current": 2000,
            "slurm/cpu.max": "800000 100000",
            "slurm/job/memory.max": 5000,
            "slurm/job/memory.current": 1500,
            "slurm/job/memory.stat": "anon 1000\nactive_file 300\ninactive_file 200",
            "slurm/job/cpu.max": "50000 100000",
            "slurm/job/step/memory.max": "max",
            "slurm/job/step/cpu.max": "max 100000",
            "other/memory.max": 1,
        },
    )
    assert (_memory.available_memory(), threads.usable_cores()) == (4000, 1)


def test_the_tightest_group_of_version_1_counts(groups):
    groups(
        "5:memory:/a/b\n3:cpu,cpuacct:/c/d\n1:name=systemd:/e",
        {
            "memory/a/memory.limit_in_bytes": 7000,
            "memory/a/memory.usage_in_bytes": 4000,
            "memory/a/memory.stat": "inactive_file 1\ntotal_inactive_file 500",
            "memory/a/b/memory.limit_in_bytes": 2**63 - 4096,
            "cpu/c/cpu.cfs_quota_us": 150000,
            "cpu/c/cpu.cfs_period_us": 100000,
            "cpu/c/d/cpu.cfs_quota_us": -1,
            "cpu/c/d/cpu.cfs_period_us": 100000,
        },
    )
    assert (_cgroups.memory_left(), _cgroups.cores_allowed()) == (3500, 1.5)


def test_a_container_shows_its_group_at_the_top(groups):
    groups("0::/not/shown", {"memory.max": 64})
    assert (_cgroups.memory_left(), _cgroups.cores_allowed()) == (64, math.inf)


def test_an_unlocked_property_is_kept_and_makes_no_other_thread_wait():
    class Holder:
        def __init__(self, compute):
            self.compute = compute

        @threads.UnlockedProperty
        def value(self):
            return self.compute()

    def from_another_thread():
        found = []
        thread = threading.Thread(target=lambda: found.append(Holder(int).value), daemon=True)
        thread.start()
        thread.join(10)
        return found.copy()

    holder = Holder(from_another_thread)
    assert holder.value == [0]
    assert holder.value is holder.value
