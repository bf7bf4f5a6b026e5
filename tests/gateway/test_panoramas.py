import os

import pytest

PICTURES = {"sweep-0001-9.jpg": 100, "sweep-0001-10.jpg": 300, "sweep-0002-1.jpg": 200}
OTHERS = ["status.json", "sweep-0001-9.json", "mine.jpg", ".sweep-0003-1.ab.part.jpg"]


@pytest.fixture
def folder(site):
    return site.stack.folder / "user-data/headcue/panoramas"


def test_saved_pictures_are_listed_newest_first_and_nothing_else_is_served(site, folder):
    assert site.http.get("/panoramas").json() == []
    (folder / "sweep-0001").mkdir(parents=True)
    (folder / "sweep-0004-1.jpg").mkdir()
    for name in (*PICTURES, *OTHERS, "sweep-0001/0000.jpg", "../sweep-0009-1.jpg"):
        (folder / name).write_text(name)
    (folder / "sweep-0005-1.jpg").symlink_to(folder / "status.json")
    for name, stamp in PICTURES.items():
        os.utime(folder / name, (stamp, stamp))

    listed = site.http.get("/panoramas").json()
    assert [each["name"] for each in listed] == sorted(PICTURES, key=PICTURES.get, reverse=True)
    picture = site.http.get("/panoramas/sweep-0002-1.jpg")
    assert (picture.text, picture.headers["content-type"]) == ("sweep-0002-1.jpg", "image/jpeg")
    elsewhere = ["sweep-0001/0000.jpg", "sweep-0001%2F0000.jpg", "..%2Fsweep-0009-1.jpg", "%00"]
    for name in (*OTHERS, *elsewhere, "sweep-0001", "sweep-0004-1.jpg", "sweep-0005-1.jpg"):
        assert site.http.get(f"/panoramas/{name}").status_code == 404, name
