"""A file is replaced whole, and its draft is never more open than the file."""

import os
import stat
import sys

import pytest

from pytsvm._support import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(file):
    return stat.S_IMODE(os.stat(file).st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_the_draft_is_private_until_it_takes_the_old_mode(tmp_path, mode):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    path.chmod(mode)
    with replacing(path) as draft:
        assert mode_of(draft.fileno()) == 0o600
        draft.write(b"new")
    assert (path.read_bytes(), mode_of(path), list(tmp_path.iterdir())) == (b"new", mode, [path])


def test_a_new_file_follows_the_umask(tmp_path):
    with replacing(tmp_path / "model"):
        pass
    assert mode_of(tmp_path / "model") == 0o644


@pytest.mark.parametrize("can_keep_group", [True, False])
def test_the_rights_of_one_group_do_not_pass_to_another(tmp_path, monkeypatch, can_keep_group):
    path = tmp_path / "model"
    path.touch(0o640)
    own = path.stat().st_gid
    other = next((group for group in os.getgroups() if group != own), own + 1)
    try:
        os.chown(path, -1, other)
    except OSError:
        pytest.skip("needs a second group")

    def refuse(*arguments):
        raise PermissionError

    if not can_keep_group:
        monkeypatch.setattr(os, "chown", refuse)
    with replacing(path):
        pass
    expected = (other, 0o640) if can_keep_group else (own, 0o600)
    assert (path.stat().st_gid, mode_of(path)) == expected
