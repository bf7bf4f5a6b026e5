import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from headcue.errors import UserError
from headcue.media.photos import list_photos, read_photo
from headcue.media.video import frame_count, read_video
from support.films import write_video

STEADY_S = [index / 25 for index in range(40)]


def numbered(count=40, height=96, width=128):
    """The left half's brightness differs from frame to frame. The top right quarter is white."""
    images = np.zeros((count, height, width, 3), np.uint8)
    images[:, :, : width // 2] = (20 + 45 * (np.arange(count) % 5))[:, None, None, None]
    images[:, : height // 2, width // 2 :] = 255
    return list(images)


def noise(count=100):
    return list(np.random.default_rng(0).integers(0, 255, (count, 32, 32, 3), np.uint8))


def times(path):
    return [picture.time_s for picture in read_video(path)]


def assert_shows(path, images, times_s):
    pictures = list(read_video(path))
    assert [picture.time_s for picture in pictures] == pytest.approx(times_s, abs=0.0015)
    for picture, image in zip(pictures, images, strict=True):
        assert picture.image.shape == image.shape
        assert picture.image.flags.c_contiguous
        assert np.abs(picture.image.astype(np.int16) - image).mean() < 8


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("José à 100% #1.MOV", "libx264", "yuv420p"),
        ("prores.mov", "prores", "yuv422p10le"),
        ("a.mkv", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("h264.avi", "libx264", "yuv420p"),
        ("divx.avi", "mpeg4", "yuv420p"),
        ("mjpeg.avi", "mjpeg", "yuvj422p"),
        ("1.mpg", "mpeg1video", "yuv420p"),
        ("2.mpg", "mpeg2video", "yuv420p"),
        ("camcorder.mts", "libx264", "yuv420p"),
        ("10-bit.mp4", "libx264", "yuv420p10le"),
        ("grey.mkv", "ffv1", "gray"),
        ("deep grey.mkv", "ffv1", "gray16le"),
    ],
)
def test_every_kind_gives_every_frame_at_its_time(tmp_path, name, codec, pixels):
    path = write_video(tmp_path / name, numbered(), codec=codec, pixels=pixels)
    assert_shows(path, numbered(), STEADY_S)


@pytest.mark.parametrize("size", [(2160, 3840), (1280, 720), (50, 94)])
def test_4k_portrait_and_padded_sizes_are_kept(tmp_path, size):
    images = numbered(2, *size)
    assert_shows(write_video(tmp_path / "a.mp4", images), images, STEADY_S[:2])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_metadata_gives_upright_pictures(tmp_path, degrees, mirrored):
    upright = numbered(3)
    stored = [np.rot90(i[:, ::-1] if mirrored else i, -degrees // 90).copy() for i in upright]
    path = write_video(
        tmp_path / "phone.mov", stored, prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    assert_shows(path, upright, STEADY_S[:3])


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_wide_pixels_are_made_square(tmp_path, name):
    def widen(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / name, numbered(5, 96, 128), prepare=widen)
    assert_shows(path, numbered(5, 96, 256), STEADY_S[:5])


@pytest.mark.parametrize("start_s", [0, 7.5])
@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_variable_rate_counts_from_where_a_player_starts(tmp_path, name, start_s):
    times_s = np.cumsum([0, *np.random.default_rng(0).choice([0.017, 0.033, 0.1], 39)])
    path = write_video(tmp_path / name, numbered(), start_s + times_s)
    assert_shows(path, numbered(), times_s)


def test_pictures_that_start_after_the_sound_keep_their_delay(tmp_path):
    def add_sound(stream):
        sound = stream.container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), layout="mono")
        frame.sample_rate, frame.pts = 8000, 0
        stream.container.mux(sound.encode(frame))

    late_s = [0.5 + time_s for time_s in STEADY_S]
    path = write_video(tmp_path / "a.mkv", numbered(), late_s, prepare=add_sound)
    assert_shows(path, numbered(), late_s)


def test_repeated_times_do_not_make_the_rest_late(tmp_path):
    with av.open(str(tmp_path / "browser.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=128, height=96)
        for index, image in enumerate(numbered()):
            (packet,) = stream.encode(av.VideoFrame.from_ndarray(image, "bgr24"))
            packet.pts = packet.dts = index - (index % 4 == 1)
            container.mux(packet)
    times_s = times(tmp_path / "browser.mkv")
    assert min(np.diff(times_s)) > 0
    assert times_s[-1] == pytest.approx(STEADY_S[-1])


def test_joined_recordings_run_on(tmp_path):
    part = write_video(tmp_path / "part.ts", numbered()).read_bytes()
    (tmp_path / "joined.ts").write_bytes(2 * part)
    assert times(tmp_path / "joined.ts") == pytest.approx(np.arange(80) / 25, abs=0.002)


def test_a_recording_may_begin_between_key_frames(tmp_path):
    def short_groups(stream):
        stream.cctx.gop_size = 10

    data = write_video(tmp_path / "a.ts", noise(), prepare=short_groups).read_bytes()
    (tmp_path / "late.ts").write_bytes(data[len(data) // 188 // 20 * 188 :])
    assert 85 <= len(times(tmp_path / "late.ts")) < 100


@pytest.mark.parametrize(
    ("name", "codec", "muxing"),
    [
        ("a.mp4", "libx264", {}),
        ("web.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", {}),
        ("a.webm", "libvpx", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_cut_file_is_named(tmp_path, name, codec, muxing, kept):
    path = write_video(tmp_path / name, noise(), codec=codec, **muxing)
    assert frame_count(path) == len(times(path)) == 100
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UserError, match=f"{name} (is cut off|holds no video)"):
        times(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
def test_random_damage_gives_frames_or_a_refusal(tmp_path, name):
    data = np.fromfile(write_video(tmp_path / name, numbered(10)), np.uint8)
    rng, whole, refusals = np.random.default_rng(1), 0, []
    for _ in range(25):
        damaged = data.copy()
        damaged[rng.integers(len(data), size=8)] = rng.integers(256, size=8)
        damaged.tofile(tmp_path / name)
        try:
            images = [frame.image for frame in read_video(tmp_path / name)]
        except UserError as error:
            refusals.append(str(error))
            continue
        assert {image.shape[2] for image in images} == {3}
        whole += len(images) == 10
    assert whole > 0
    assert all(name in line and "\n" not in line for line in refusals)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("default", [0, 1])
def test_of_two_video_streams_the_default_one_is_read(tmp_path, name, default):
    films = [numbered(5, 48, 64), numbered(5, 96, 128)]
    with av.open(str(tmp_path / name), "w") as container:
        streams = [container.add_stream("libx264", 25) for _ in films]
        streams[default].disposition = av.stream.Disposition.default
        for stream, images in zip(streams, films, strict=True):
            stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        for stream, images in zip(streams, films, strict=True):
            for image in images:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            container.mux(stream.encode())
    assert_shows(tmp_path / name, films[default], STEADY_S[:5])


def test_sound_alone_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(UserError, match="holds no video"):
        times(tmp_path / "a.wav")


def test_photos_are_upright_and_in_counting_order(tmp_path):
    (upright,) = numbered(1)
    exif = Image.Exif()
    exif[274] = 6  # to be turned clockwise
    for name in ("é10.JPG", "é2.jpg", "._é2.jpg"):
        Image.fromarray(np.rot90(upright)).save(tmp_path / name, exif=exif)
    photos = list_photos(tmp_path)
    assert [photo.name for photo in photos] == ["é2.jpg", "é10.JPG"]
    assert np.abs(read_photo(photos[0]).astype(int) - upright).mean() < 3
    photos[0].write_bytes(b"")
    with pytest.raises(UserError, match="is damaged"):
        read_photo(photos[0])
