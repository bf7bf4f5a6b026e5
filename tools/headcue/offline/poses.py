"""The poses in a video or a folder of images. Offline, no frame is dropped."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from headcue.arrays import Array
from headcue.config.settings import Settings
from headcue.face.engine import Engine
from headcue.geometry.camera import Camera
from headcue.media.photos import PHOTO_SUFFIXES, list_photos, read_photo
from headcue.media.video import frame_count, read_video
from headcue.messages.pose import Poses


class PosedFrame(NamedTuple):
    file: Path
    image: Array
    camera: Camera
    poses: Poses


def create_engine(settings: Settings, tracker: bool = False) -> Engine:
    """The pose service's engine, or the tracker service's."""
    cv2.setNumThreads(1)
    if tracker:
        from headcue.tracker.engine import create_engine as create_tracker

        return create_tracker(settings)
    from headcue.pose.estimator import create_engine as create_pose_engine

    return create_pose_engine(settings.pose)


def count_frames(path: Path) -> int | None:
    return len(photos) if (photos := photos_in(path)) else frame_count(path)


def estimate_poses(
    path: Path, settings: Settings, engine: Engine, stills: bool = False
) -> Iterator[PosedFrame]:
    """With `stills`, each picture is taken as having nothing to do with the last."""
    for file, time_s, image in _pictures(path, settings.camera.fps):
        if settings.camera.mirrored:
            image = cv2.flip(image, 1)
        camera = Camera.with_hfov(image.shape[1], image.shape[0], settings.camera.hfov_deg)
        faces = (
            engine.process_still(image, camera) if stills else engine.process(image, time_s, camera)
        )
        poses = Poses(stamp=time_s, time_s=time_s, faces=faces, left_out=engine.left_out)
        yield PosedFrame(file, image, camera, poses)


def photos_in(path: Path) -> list[Path]:
    if path.is_dir():
        return list_photos(path)
    return [path] if path.suffix.lower() in PHOTO_SUFFIXES else []


def _pictures(path: Path, fps: float) -> Iterator[tuple[Path, float, Array]]:
    if photos := photos_in(path):
        return ((photo, index / fps, read_photo(photo)) for index, photo in enumerate(photos))
    return ((path, picture.time_s, picture.image) for picture in read_video(path))
