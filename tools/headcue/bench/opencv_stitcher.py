"""OpenCV's stitcher on one thread: FOLDER OUTPUT CONFIDENCE. Prints how many views it kept."""

import sys
from pathlib import Path

import cv2

from headcue.media.photos import list_photos, read_photo

if __name__ == "__main__":
    cv2.setNumThreads(1)
    stitcher = cv2.Stitcher.create()
    stitcher.setPanoConfidenceThresh(float(sys.argv[3]))
    status, picture = stitcher.stitch([read_photo(path) for path in list_photos(Path(sys.argv[1]))])
    if status == cv2.Stitcher_OK:
        cv2.imwrite(sys.argv[2], picture)
    print(len(stitcher.component()) if status == cv2.Stitcher_OK else 0)
