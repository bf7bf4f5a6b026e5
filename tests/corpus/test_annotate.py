import csv
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from pympi.Elan import Eaf

from headcue.config.settings import load_settings
from headcue.corpus import local
from headcue.corpus.annotate import Corpus
from headcue.corpus.findings import Job, examine
from headcue.evaluation.labelled_files import read_labels
from headcue.formats.elan.document import Document
from support.command import headcue, refusal, succeeds
from support.films import GESTURES, acted_pictures, write_poses, write_video
from support.stack import free_port, wait_until


def annotate(folder, out, **flags):
    """In this process. Gives what became of each result."""
    corpus = Corpus(folder, out, load_settings(flags=flags))
    return {r.place.name: r.state for r in corpus.annotate(2, None, lambda *_: None)}


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def correct(path):
    eaf = Eaf(path)
    eaf.add_annotation("person 0", 100, 600, "Nod ")
    eaf.to_file(path)


def assert_acted(labels, start_s=0.0):
    assert [label.kind for label in labels] == [kind for kind, _ in GESTURES]
    for label, (_, acted_s) in zip(labels, GESTURES, strict=True):
        assert label.start_s - start_s == pytest.approx(acted_s, abs=0.35)


@pytest.fixture
def corpus(tmp_path):
    return write_poses(tmp_path / "in" / "p01.csv").parent


def test_a_worker_leaves_ctrl_c_to_its_parent_from_its_first_moment(corpus, monkeypatch):
    def interrupt_workers(*_):
        for worker in multiprocessing.active_children():
            os.kill(worker.pid, signal.SIGINT)
            interrupted.add(worker.pid)

    monkeypatch.setattr(local, "REPORT_S", 0.01)
    jobs, interrupted = [Job(corpus / "p01.csv")] * 2, set()
    outcomes = local.examine_here(jobs, load_settings(), 1, interrupt_workers)
    assert [len(outcome.gestures) for _, outcome in outcomes] == [2, 2]
    assert len(interrupted) == 1


def test_a_time_lapse_is_named_and_not_passed_as_free_of_nods(tmp_path):
    video = write_video(tmp_path / "lapse.mkv", acted_pictures([0, 1, 2]), [0, 1, 2])
    assert "frames 1 s apart" in examine(Job(video), load_settings(), None)


def test_a_mixed_folder_is_annotated_past_a_bad_file(corpus, tmp_path):
    times_s = [index / 25 for index in range(175)]
    write_video(corpus / "p01.mkv", acted_pictures(times_s), [20 + t for t in times_s])
    write_poses(corpus / "día 2" / "p01.csv", 9, unseen=lambda time_s: 7 <= time_s < 8)
    (corpus / "broken.mp4").write_bytes(b"\0" * 100)
    for other in ("p01.labels.csv", "p01_of_details.txt", "._p01.mkv"):
        (corpus / other).write_text("not an input")
    out = tmp_path / "out"
    result = headcue("annotate", corpus, "-o", out)
    assert result.returncode == 2
    assert "broken.mp4" in result.stderr
    assert "3 annotated, 1 failed" in result.stdout
    for name in ("p01.mkv", "p01.csv"):
        labels = read_labels(out / f"{name}.eaf")
        assert_acted(labels)
        with (out / f"{name}.csv").open() as file:
            ends_s = [float(row["end_s"]) for row in csv.DictReader(file)]
        assert ends_s == pytest.approx([label.end_s for label in labels], abs=0.001)
        (media,) = Eaf(out / f"{name}.eaf").media_descriptors
        assert media["RELATIVE_MEDIA_URL"] == "../in/p01.mkv"
        assert Document(out / f"{name}.eaf").source().samefile(corpus / name)
    hidden = Eaf(out / "día 2" / "p01.eaf").get_annotation_data_for_tier("person 0 not visible")
    assert hidden == [(6960, 8000, "not visible")]


def test_two_runs_give_identical_files_and_a_third_does_nothing(corpus, tmp_path):
    for name in ("one", "two"):
        assert annotate(corpus, tmp_path / name) == {"p01": "annotated"}
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert annotate(corpus, tmp_path / "one") == {"p01": "up to date"}


def test_a_changed_input_or_setting_or_a_missing_result_is_done_again(corpus, tmp_path):
    out = tmp_path / "out"
    annotate(corpus, out)
    write_poses(corpus / "p01.csv", 14)
    assert annotate(corpus, out) == {"p01": "annotated"}
    assert len(read_labels(out / "p01.eaf")) == 4
    (out / "p01.eaf").unlink()
    assert annotate(corpus, out) == {"p01": "annotated"}
    assert annotate(corpus, out, **{"nod.sensitivity": 0.6}) == {"p01": "annotated"}


@pytest.mark.parametrize("lost", [None, "p01.csv", ".headcue/p01.json"])
def test_a_corrected_file_is_never_overwritten(corpus, tmp_path, lost):
    out = tmp_path / "out"
    annotate(corpus, out)
    correct(out / "p01.eaf")
    corrected = (out / "p01.eaf").read_bytes()
    if lost:
        (out / lost).unlink()
    for sensitivity in (0.6, 0.7):
        assert annotate(corpus, out, **{"nod.sensitivity": sensitivity}) == {"p01": "corrected"}
    assert (out / "p01.eaf").read_bytes() == corrected
    assert read_labels(out / "p01.eaf")[0] == ("nod", 0.1, 0.6, None, 0)


def test_a_correction_made_during_a_run_is_kept(corpus, tmp_path):
    annotate(corpus, tmp_path / "out")
    again = Corpus(corpus, tmp_path / "out", load_settings(flags={"nod.sensitivity": 0.6}))
    (tmp_path / "out" / "p01.csv").write_text("mine")
    assert [result.state for result in again.annotate(1, None, print)] == ["corrected"]
    assert (tmp_path / "out" / "p01.csv").read_text() == "mine"


@pytest.mark.parametrize(("inside", "name"), [(".", "p01.csv"), ("results", "p01")])
def test_results_among_the_inputs_replace_none_and_become_none(corpus, tmp_path, inside, name):
    original = (corpus / "p01.csv").read_bytes()
    assert annotate(corpus, corpus / inside) == {name: "annotated"}
    assert annotate(corpus, corpus / inside) == {name: "up to date"}
    assert annotate(corpus, tmp_path / "elsewhere") == {"p01": "annotated"}
    assert (corpus / "p01.csv").read_bytes() == original


def test_later_namesakes_leave_earlier_results_alone(corpus, tmp_path):
    out = tmp_path / "out"
    annotate(corpus, out)
    write_poses(corpus / "P01.tsv")
    assert annotate(corpus, out) == {"p01": "up to date", "P01.tsv": "annotated"}
    other = write_poses(tmp_path / "other" / "p01.csv").parent
    assert annotate(other, out) == {"p01.csv": "annotated"}


@pytest.mark.parametrize("start_s", [-3.0, 1.7e9])
def test_times_that_elan_cannot_hold_come_back_unchanged(tmp_path, start_s):
    annotate(write_poses(tmp_path / "a.csv", start_s=start_s), tmp_path / "out")
    assert_acted(read_labels(tmp_path / "out" / "a.eaf"), start_s)
    assert all(0 <= ms < 7000 for ms in Eaf(tmp_path / "out" / "a.eaf").timeslots.values())


def test_a_missing_folder_or_an_output_that_is_a_file_is_refused(corpus, tmp_path):
    assert "Cannot list" in refusal("annotate", tmp_path / "nowhere", "-o", tmp_path / "out")
    assert "Cannot write" in refusal("annotate", corpus, "-o", corpus / "p01.csv")


@pytest.fixture
def long_corpus(tmp_path):
    first = write_poses(tmp_path / "in" / "0.csv", 900)
    for number in range(1, 10):
        shutil.copy(first, first.with_stem(str(number)))
    succeeds("annotate", first.parent, "-o", tmp_path / "expected")
    return first.parent


@pytest.mark.slow
def test_a_killed_run_resumes_and_a_killed_worker_costs_one_file(long_corpus, stack, tmp_path):
    out = tmp_path / "out"
    command = ("annotate", long_corpus, "-o", out, "--jobs", 2)

    def started():
        process = stack.headcue(*command, stdout=subprocess.PIPE)
        process.stdout.readline()
        children = psutil.Process(process.pid).children()
        return process, [child for child in children if "spawn_main" in str(child.cmdline())]

    process, workers = started()
    process.kill()
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    process, workers = started()
    workers[0].kill()
    assert "1 failed" in process.communicate()[0]
    assert "1 annotated, 9 up to date" in succeeds(*command)
    finished = {name: data for name, data in contents(out).items() if ".part" not in name}
    assert finished == contents(tmp_path / "expected")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_files(long_corpus, stack, tmp_path):
    distributed = pytest.importorskip("distributed")
    address = f"tcp://127.0.0.1:{free_port()}"
    dask = (sys.executable, "-m", "dask")
    private = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    stack.start(*dask, "scheduler", "--host", address, *private)
    worker = (*dask, "worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", 1)
    workers = [stack.start(*worker, *private) for _ in range(2)]
    with distributed.Client(address, timeout=90) as client:
        client.wait_for_workers(2, timeout=90)
        (long_corpus / "bad.csv").write_text("name,age\n")
        command = ("annotate", "in", "-o", "out", "--scheduler", address)
        process = stack.headcue(*command, stdout=subprocess.PIPE)
        process.stdout.readline()
        assert all(client.processing().values()), "both workers should have work left"
        workers[0].kill()
        assert "10 annotated, 1 failed" in process.communicate()[0]
        assert len(client.nthreads()) == 1
    assert contents(tmp_path / "out") == contents(tmp_path / "expected")


@pytest.mark.slow
def test_an_absent_scheduler_is_refused(corpus, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    line = refusal("annotate", corpus, "-o", tmp_path / "out", "--scheduler", address)
    assert "No Dask scheduler answers" in line
