import contextlib
import random

import numpy as np
import pytest

from headcue.errors import UserError
from headcue.face.average import average_face
from headcue.tracker.mesh import ACTION_UNITS, SHAPE_UNITS, SHIPPED_MESH, load_mesh, oval_mm
from headcue.tracker.wfm import MAX_BYTES, format_wfm, read_wfm
from support.caps import capped
from support.command import refusal, succeeds

TEXT = SHIPPED_MESH.read_text()


@pytest.fixture(params=["own", "candide"])
def mesh(request):
    return load_mesh(request.getfixturevalue("candide") if request.param == "candide" else None)


def test_candide_is_read_whole(candide):
    vertices, triangles, actions, shapes = read_wfm(candide)
    assert (len(vertices), len(triangles), len(actions), len(shapes)) == (113, 184, 65, 14)


def test_a_mesh_lies_on_the_average_face(mesh):
    inner = average_face().shape_mm[[1, 13, 33, 105, 168, 205, 263, 334]]
    assert np.abs(mesh.surface(inner[:, :2]).points_mm[2] - inner[:, 2]).max() < 20


def test_units_move_what_they_name_the_way_that_they_say(mesh):
    places = average_face().shape_mm[[159, 105, 17], :2]
    _, shapes, actions = mesh.surface(places)
    moves = dict(zip([*SHAPE_UNITS, *ACTION_UNITS], [*shapes, *actions], strict=True))
    eye, brow, lip, across, down = 0, 1, 2, 0, 1
    assert moves["eye_separation"][across, eye] < -3
    assert moves["eyes_height"][down, eye] < -3
    assert moves["outer_brow_raiser"][down, brow] < -3
    assert moves["brow_lowerer"][down, brow] > 3
    assert moves["jaw_drop"][down, lip] > 10
    assert moves["jaw_drop"][down, brow] == moves["eyes_height"][down, lip] == 0


def test_the_surface_is_affine_within_each_triangle():
    mesh, rng = load_mesh(), np.random.default_rng(0)
    shape, actions = rng.uniform(-1, 1, (2, 6))
    shares = rng.dirichlet([9, 9, 9], len(mesh.triangles))[..., None]
    places = (mesh.vertices_mm[mesh.triangles] * shares).sum(1)[:, :2]
    points, shapes, moves = mesh.surface(places)
    found = points + np.tensordot(shape, shapes, 1) + np.tensordot(actions, moves, 1)
    expected = (mesh.deformed(shape, actions)[mesh.triangles] * shares).sum(1)
    assert np.percentile(np.abs(found.T - expected), 90) < 1e-3  # a few overlap, between the lips


def test_the_shipped_mesh_is_what_its_command_makes(tmp_path):
    succeeds("train", "face-mesh", "-o", tmp_path / "face.wfm")
    made, shipped = load_mesh(tmp_path / "face.wfm"), load_mesh()
    for field in ("vertices_mm", "shapes_mm", "actions_mm"):
        assert getattr(made, field) == pytest.approx(getattr(shipped, field), abs=0.02)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, encoding, newline):
    text = ("# Linköping Å\n" + TEXT).replace(" ", " \t", 300).replace("\n", " " + newline)
    (tmp_path / "face.wfm").write_bytes(text.encode(encoding))
    for found, clean in zip(load_mesh(tmp_path / "face.wfm"), load_mesh(), strict=True):
        assert np.array_equal(found, clean)


def test_a_mesh_may_have_any_scale_and_origin(tmp_path):
    vertices, triangles, *units = read_wfm(SHIPPED_MESH)
    scaled = [{name: 70 * moves for name, moves in group.items()} for group in units]
    wireframe = read_wfm(SHIPPED_MESH)._make([70 * vertices + 300, triangles, *scaled])
    (tmp_path / "big.wfm").write_text(format_wfm(wireframe, "big"))
    assert load_mesh(tmp_path / "big.wfm").vertices_mm == pytest.approx(load_mesh().vertices_mm)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing or cut short"),
        (TEXT[:-400], "line|cut short"),
        ("# VERTEX LIST:\n999999\n", "count of at most 1000"),
        ("# VERTEX LIST:\n1\n0 nan 0\n", "line 3"),
        ("# VERTEX LIST:\n1\n0 0 0\n# FACE LIST:\n1\n0 0 -1\n", "line 6 names a vertex"),
        (TEXT.replace("Jaw drop", "Yawn"), 'lacks the unit "Jaw drop"'),
        (TEXT + " " * MAX_BYTES, "larger than 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.wfm").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_mesh(tmp_path / "bad.wfm")


def test_the_service_refuses_a_missing_mesh_at_once(stack, tmp_path):
    message = refusal("serve", "tracker", "--set", f"tracker.mesh={tmp_path}/no.wfm", env=stack.env)
    assert "no.wfm" in message


def mangled(rng):
    lines = TEXT.encode().splitlines()
    odd = [b"-1", b"0", b"1e308", b"999999", b"nan", b"inf", b"1.5", b"\x00\xff", b"9" * 5000, b"#"]
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(lines)), rng.choice(lines)
        words = lines[at].split() or [b""]
        words[rng.randrange(len(words))] = rng.choice(odd)
        choices = [[b" ".join(words)], [b" ".join(words)], [], [other], [rng.randbytes(30)]]
        lines[at : at + rng.choice([1, 1, 1, 40])] = rng.choice([*choices, [other] * 2000])
    return b"\n".join(lines)


@pytest.mark.filterwarnings("error")
def test_a_mangled_file_is_refused_or_usable_within_bounded_memory_and_time(tmp_path):
    rng, path, usable = random.Random(0), tmp_path / "fuzz.wfm", 0
    load_mesh().surface(oval_mm(60, 70, 20))
    with capped(extra_mb=200, cpu_s=20):
        for _ in range(400):
            path.write_bytes(mangled(rng))
            with contextlib.suppress(UserError):
                surface = load_mesh(path).surface(oval_mm(60, 70, 20))
                assert all(np.isfinite(part).all() for part in surface)
                usable += 1
    assert 0 < usable < 200
