"""Pictures cross between machines as JPEG."""

from headcue.messages.camera import Frame

QUALITY = 90
"""Lower saves bandwidth, and adds jitter to the poses."""


def compressed(frame: Frame) -> Frame:
    if frame.encoding == "jpeg":
        return frame
    import cv2  # not before it is needed: the client and the broker do without it

    from headcue.media.frames import to_image

    _, data = cv2.imencode(".jpg", to_image(frame), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])
    return frame.model_copy(update={"encoding": "jpeg", "data": data.tobytes()})
