import shutil

import pytest
from helpers import DATA

from kelpy.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "examples.klp", "in.klp")

    def run(command, status=0):
        returned, printed = main(command.split()), capsys.readouterr()
        assert returned == status, printed.err
        return printed.err if status else printed.out

    return run
