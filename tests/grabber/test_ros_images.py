import numpy as np
import pytest

from headcue.errors import UserError
from headcue.grabber.ros_images import compressed_to_bgr, raw_to_bgr

RED, GREY = (0, 0, 255), (100, 100, 100)


@pytest.mark.parametrize(
    ("encoding", "rows", "colour"),
    [
        ("bgr8", [[0, 0, 255] * 4] * 4, RED),
        ("rgb8", [[255, 0, 0] * 4] * 4, RED),
        ("rgba8", [[255, 0, 0, 9] * 4] * 4, RED),
        ("mono8", [[100] * 4] * 4, GREY),
        ("mono16", [[7, 100] * 4] * 4, GREY),
        ("yuv422", [[90, 81, 240, 81] * 2] * 4, RED),
        ("yuv422_yuy2", [[81, 90, 81, 240] * 2] * 4, RED),
        ("nv21", [[81] * 4] * 4 + [[240, 90] * 2] * 2, RED),
        ("bayer_rggb8", [[255, 0] * 2, [0] * 4] * 2, RED),
        ("bayer_gbrg8", [[0] * 4, [255, 0] * 2] * 2, RED),
    ],
)
def test_each_encoding_keeps_its_colour_with_padded_rows(encoding, rows, colour):
    data = b"".join(bytes(row) + b"pad" for row in rows)
    image = raw_to_bgr(data, encoding, 4, 4, len(rows[0]) + 3)
    assert image.shape == (4, 4, 3)
    assert np.abs(image.astype(int) - colour).max() <= 2


@pytest.mark.parametrize(
    ("encoding", "width", "cause"),
    [("32FC1", 4, "encoded as 32FC1"), ("rgb8", 5, "fewer bytes"), ("rgb8", 0, "0 x 4")],
)
def test_an_unreadable_image_is_refused_with_its_cause(encoding, width, cause):
    with pytest.raises(UserError, match=cause):
        raw_to_bgr(bytes(48), encoding, width, 4, 12)


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_compressed_data_that_is_no_picture_is_refused(data):
    with pytest.raises(UserError, match="not JPEG or PNG"):
        compressed_to_bgr(data)
