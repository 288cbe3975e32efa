"""A written file takes the place of one that is in use."""

import os
import threading

import pytest

from kelpy._files.atomic import replacing

pytestmark = pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")


def test_a_file_that_is_open_for_a_moment_is_waited_for(write):
    path = write("old")
    with open(path, "rb") as scanner, replacing(path) as file:
        file.write(b"new")
        threading.Timer(0.3, scanner.close).start()
    assert path.read_bytes() == b"new"
    assert os.listdir(path.parent) == [path.name]


def test_a_file_that_stays_open_is_named_and_kept(write):
    path = write("old")
    refusal = pytest.raises(PermissionError, match="a program has it open")
    with open(path, "rb"), refusal as caught, replacing(path) as file:
        file.write(b"new")
    assert caught.value.filename == str(path)
    assert path.read_bytes() == b"old"
    assert os.listdir(path.parent) == [path.name]
