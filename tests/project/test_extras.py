import sys

import pytest

from headcue.errors import UserError
from support.films import write_poses
from support.in_process import run


def test_a_missing_extra_is_named_with_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    poses = write_poses(tmp_path / "a.csv")
    with pytest.raises(UserError, match=r"module distributed.* pip install 'headcue\[cluster\]'"):
        run("annotate", poses, "-o", tmp_path / "out", "--scheduler", "127.0.0.1:1")
