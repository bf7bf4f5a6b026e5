import cv2
import numpy as np

from headcue.media.photos import read_photo
from headcue.panorama.folder import read_folder
from headcue.panorama.lens import Lens, unzoomed
from headcue.panorama.registration.correlation import overlap_ncc
from headcue.panorama.registration.features import compute_features
from headcue.panorama.registration.mesh_warp import fit_meshes


def test_meshes_take_up_what_no_rotation_explains(folder, truth, webcam):
    photos = [read_photo(photo.path) for photo in read_folder(folder)[:2]]
    y, x = np.mgrid[:240, :320].astype(np.float32)
    photos[1] = cv2.remap(photos[1], x + 12 * (y / 120 - 1) ** 2, y, cv2.INTER_LINEAR)
    views = [compute_features(photo) for photo in photos]
    rigid = unzoomed(np.array(list(truth.values())[:2]), Lens(webcam.camera))
    assert overlap_ncc(views, rigid, (0, 1))[0] < 0.8
    assert overlap_ncc(views, fit_meshes(views, rigid), (0, 1))[0] > 0.86
