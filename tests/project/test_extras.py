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


@pytest.mark.parametrize("options", [["detect", "--plot", "a.png"], ["annotate", "--plot"]])
def test_a_plot_without_matplotlib_is_refused_before_any_work(tmp_path, monkeypatch, options):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.chdir(tmp_path)
    poses = write_poses(tmp_path / "a.csv")
    with pytest.raises(UserError, match=r"pip install 'headcue\[plot\]'"):
        run(*options, poses, "-o", tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [poses]
