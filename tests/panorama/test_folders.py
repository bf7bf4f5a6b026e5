import errno
import json

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from headcue.errors import UserError
from headcue.media.photos import open_photo, read_photo
from headcue.panorama.folder import MAX_PHOTOS, read_folder
from headcue.panorama.stitch import stitch
from support.command import refusal, succeeds


def test_an_empty_folder_is_named(tmp_path, out):
    assert "holds no images" in refusal("stitch", tmp_path, "-o", out)


@pytest.mark.parametrize("kept", [0, 100, 3000])
def test_an_unreadable_photo_is_named(kept, folder, out):
    (folder / "03.jpg").write_bytes((folder / "03.jpg").read_bytes()[:kept])
    with pytest.raises(UserError, match=r"03\.jpg.*damaged"):
        stitch(folder, out)
    assert [path.name for path in out.parent.iterdir()] == ["photos"]


def test_a_photo_of_another_size_is_named(folder, out):
    cv2.imwrite(str(folder / "03.jpg"), np.zeros((100, 200, 3), np.uint8))
    with pytest.raises(UserError, match=r"03\.jpg is 200 x 100 pixels.*320 x 240"):
        stitch(folder, out)
    (folder / "angles.csv").unlink()
    view = stitch(folder, out)["views"][3]
    assert view["placed_by"] == "none"
    assert "200 x 100" in view["note"]


def test_a_line_for_a_missing_file_is_named(folder, out):
    (folder / "03.jpg").unlink()
    with pytest.raises(UserError, match=r"line 5: the photo '03\.jpg' is missing"):
        stitch(folder, out)


def test_a_second_line_for_a_photo_is_refused(folder, out):
    with (folder / "angles.csv").open("a") as table:
        table.write("00.jpg,1,2\n")
    with pytest.raises(UserError, match="has a line already"):
        stitch(folder, out)


def test_a_spreadsheets_angles_are_read(folder):
    (folder / "angles.csv").unlink()
    text = "Sweep\r\nFile;Pan_deg;Tilt_deg;Roll_deg\r\nphotos\\01.JPG;90,0;0;\r\n"
    (folder / "Angles.CSV").write_text(text, encoding="utf-8-sig")
    photos = read_folder(folder)
    assert photos[1].rotation @ [0, 0, 1] == pytest.approx([-1, 0, 0])


def test_photos_that_do_not_overlap_are_refused(folder, out):
    for path in folder.iterdir():
        if path.name not in ("00.jpg", "07.jpg"):
            path.unlink()
    with pytest.raises(UserError, match="No two photos"):
        stitch(folder, out)


def test_too_many_photos_are_refused_unread(tmp_path, out):
    for number in range(MAX_PHOTOS + 1):
        (tmp_path / f"{number}.jpg").touch()
    with pytest.raises(UserError, match=f"limit is {MAX_PHOTOS}"):
        stitch(tmp_path, out)


def test_a_full_disk_is_named_and_leaves_the_old_result(folder, out, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    out.write_text("old")
    monkeypatch.setattr(Image.Image, "save", full)
    with pytest.raises(UserError, match=r"out\.jpg: No space left"):
        stitch(folder, out, force=True)
    assert out.read_text() == "old"
    assert sorted(path.name for path in out.parent.iterdir()) == ["out.jpg", "photos"]


def test_a_photo_is_never_overwritten_and_a_panorama_is_no_photo(folder):
    with pytest.raises(UserError, match="also an input"):
        stitch(folder, folder / "00.jpg")
    assert stitch(folder, folder / "all.jpg") == stitch(folder, folder / "all.jpg")


@pytest.mark.parametrize("name", ["out.jpg", "out.json"])
def test_an_unrelated_file_is_replaced_only_with_force(name, folder, out):
    mine = (folder / "00.jpg").read_bytes() if name == "out.jpg" else b'{"views": []}'
    (out.parent / name).write_bytes(mine)
    with pytest.raises(UserError, match=f"{name} exists.*--force"):
        stitch(folder, out)
    assert {path.name for path in out.parent.iterdir()} == {name, "photos"}
    assert (out.parent / name).read_bytes() == mine
    succeeds("stitch", folder, "-o", out, "--force")
    assert len(json.loads(out.with_suffix(".json").read_text())["views"]) == 8


def save(image, path, **options):
    """The HEIC encoder is not registered with Pillow, where it would also do the reading."""
    heic = path.suffix.lower() == ".heic"
    (pillow_heif.from_pillow(image) if heic else image).save(path, quality=90, **options)


def test_heic_avif_and_jfif_are_read_and_other_files_are_named(folder, out, caplog):
    (folder / "angles.csv").unlink()
    for name in ("00.HEIC", "01.avif", "02.jfif", "03.gif"):
        original = (folder / name).with_suffix(".jpg")
        with open_photo(original) as image:
            save(image, folder / name)
        original.unlink()
    views = stitch(folder, out)["views"]
    assert [view["file"] for view in views[:4]] == ["00.HEIC", "01.avif", "02.jfif", "04.jpg"]
    assert {view["placed_by"] for view in views} == {"image"}
    assert "03.gif" in caplog.text


@pytest.mark.parametrize("name", ["a.heic", "a.avif", "a.jpg"])
def test_each_format_is_read_upright_or_called_damaged(name, folder, tmp_path):
    exif, path = Image.Exif(), tmp_path / name
    exif[ExifTags.Base.Orientation] = 6
    with open_photo(folder / "00.jpg") as image:
        save(image.rotate(90, expand=True), path, exif=exif.tobytes())
    assert cv2.absdiff(read_photo(path), read_photo(folder / "00.jpg")).mean() < 4
    assert read_folder(tmp_path)[0].size == (320, 240)
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(UserError, match="damaged"):
        read_photo(path)
