import cv2
import numpy as np
import pytest

from headcue.config.settings import Settings
from headcue.config.tracker import TrackerSettings
from headcue.errors import UserError
from headcue.synthetic.person import VGA
from headcue.tracker import refiner
from headcue.tracker.engine import create_engine
from headcue.tracker.mesh import load_mesh
from headcue.tracker.texture import load_texture, save_texture
from headcue.training.tracker.portraits import photos_below
from support.command import refusal, succeeds


def test_photos_are_found_at_any_depth_and_left_out_by_name(tmp_path):
    for name in ("anna1.JPG", "a/anna2.png", "a/b/bo.jpg", "a/._bo.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    kept, left_out = photos_below(tmp_path, ["anna*"])
    assert [photo.name for photo in (*kept, *left_out)] == ["bo.jpg", "anna2.png", "anna1.JPG"]
    with pytest.raises(UserError, match="No photo is named"):
        photos_below(tmp_path, ["ana*"])
    with pytest.raises(UserError, match="no photos below"):
        photos_below(tmp_path / "missing", [])


def test_a_model_whose_arrays_do_not_fit_together_is_refused(tmp_path):
    model = load_texture()
    save_texture(tmp_path / "odd.npz", model._replace(layers=model.layers[::-1]))
    with pytest.raises(UserError, match="do not fit together"):
        load_texture(tmp_path / "odd.npz")


@pytest.mark.slow
def test_the_refiner_computes_what_was_trained():
    from headcue.training.tracker.refiner import RefinerNetwork

    rng, network = np.random.default_rng(0), RefinerNetwork()
    patches = rng.normal(1, 3, (16, len(refiner.PATCH_POINTS_MM))).astype(np.float32)
    context = rng.normal(size=(16, refiner.CONTEXT)).astype(np.float32)
    network(patches, context)  # gives the normalisation some statistics
    found = refiner.Refiner(load_mesh(), network.layers()).outputs(patches, context)
    assert found == pytest.approx(network(patches, context).detach().numpy(), abs=1e-4)


@pytest.mark.slow
def test_too_few_faces_are_refused_and_leave_no_file(person, tmp_path):
    cv2.imwrite(tmp_path / "one.png", person.render())
    assert "Only 1 " in refusal("train", "tracker", tmp_path, "-o", tmp_path / "model.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["one.png"]


@pytest.mark.slow
def test_a_model_trained_with_candide_fits_an_unseen_face(data, candide, person, tmp_path):
    model, brief = tmp_path / "model.npz", ("--variants", 2000, "--epochs", 20)
    options = ("--leave-out", "1*", "--set", f"tracker.mesh={candide}", *brief)
    succeeds("train", "tracker", data / "faces/london", "-o", model, *options)
    assert load_texture(model).left_out == ["1*"]
    assert len(load_texture(model).mesh.vertices_mm) == 113
    engine = create_engine(Settings(tracker=TrackerSettings(texture_model=model)))
    for yaw_deg in (-25, 25):
        (face,) = engine.process_still(person.render(yaw_deg), VGA)
        assert face.yaw_deg == pytest.approx(yaw_deg, abs=15)
