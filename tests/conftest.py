import os
import random
from pathlib import Path

import pytest
from catalogue import CASES
from helpers import DEBIANS_WORDNET, ROOT
from saved_files import SAVED_AS

from kelpy.engine import plan, tiles
from kelpy.storage import registry

os.environ.setdefault("MPLBACKEND", "agg")
assert os.environ.get("KELPY_EXPECTED_BUILD", "") in tiles.__file__, "another build of kelpy was imported"


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture
def rng(request):
    """Seeded by the test's name. KELPY_TEST_SEED gives every test other samples."""
    return random.Random(request.node.name + os.environ.get("KELPY_TEST_SEED", ""))


@pytest.fixture
def shrink_tiles(monkeypatch):
    """A function that makes a dozen samples span several tiles, and start threads."""

    def shrink(samples_a_side=4):
        monkeypatch.setattr(tiles, "SIDE_LOAD", samples_a_side / 1024)
        monkeypatch.setattr(plan.Plan, "threads_worth_starting", lambda plan: 8)

    return shrink


@pytest.fixture
def costly_tiles(monkeypatch):
    """Makes features pay on a handful of samples."""
    monkeypatch.setattr(tiles, "TILE_COST", 1e20)


@pytest.fixture
def own_registry(monkeypatch):
    """The classes that the test registers are forgotten after it."""
    for table in "_BY_CLASS", "_BY_NAME":
        monkeypatch.setattr(registry, table, getattr(registry, table).copy())


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("KELPY_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "questions").is_dir():
        pytest.skip(
            "the public data sets are absent: set KELPY_DATA to their folder (see docs/performance.md)"
        )
    return folder.resolve()


@pytest.fixture(scope="session")
def wordnet_folder():
    folder = Path(os.environ.get("KELPY_WORDNET", DEBIANS_WORDNET))
    if not (folder / "data.noun").is_file():
        pytest.skip("WordNet is absent: install Debian's wordnet-base, or set KELPY_WORDNET to its folder")
    return folder.resolve()


@pytest.fixture(params=SAVED_AS)
def saved(request):
    return SAVED_AS[request.param]


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
