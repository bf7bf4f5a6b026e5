"""JPEG with the XMP fields of Google's Photo Sphere, which panorama viewers read."""

from pathlib import Path

from PIL import Image

from headcue.files.output import OutputKind
from headcue.media.photos import open_photo
from headcue.panorama.compositing.compositor import Equirectangular

QUALITY = 92
_SOFTWARE = 'GPano:StitchingSoftware="headcue"'


def write_photosphere(path: Path, picture: Equirectangular, photo_count: int) -> None:
    height, width = picture.image.shape[:2]
    full_width = round(360 * picture.px_per_deg)
    left = round((180 - picture.left_pan_deg) * picture.px_per_deg)
    # The crop may not cross the sphere's edge, so one that would is centred, and given a heading.
    shift = left - (full_width - width) // 2 if left + width > full_width else 0
    fields = {
        "ProjectionType": "equirectangular",
        "UsePanoramaViewer": "True",
        "FullPanoWidthPixels": full_width,
        "FullPanoHeightPixels": full_width // 2,
        "CroppedAreaImageWidthPixels": width,
        "CroppedAreaImageHeightPixels": height,
        "CroppedAreaLeftPixels": left - shift,
        "CroppedAreaTopPixels": round((90 + picture.top_tilt_deg) * picture.px_per_deg),
        "PoseHeadingDegrees": round(shift / picture.px_per_deg, 3),
        "SourcePhotosCount": photo_count,
    }
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
        + "".join(f'GPano:{name}="{value}" ' for name, value in fields.items())
        + f"{_SOFTWARE}/></rdf:RDF></x:xmpmeta>"
    )
    image = Image.frombytes("RGB", (width, height), picture.image.tobytes(), "raw", "BGR")
    image.save(path, quality=QUALITY, xmp=xmp.encode())


def is_panorama(image: Image.Image) -> bool:
    """Whether `write_photosphere` wrote it."""
    xmp = image.info.get("xmp")
    return isinstance(xmp, bytes) and _SOFTWARE.encode() in xmp


def _is_panorama_file(path: Path) -> bool:
    with open_photo(path) as image:
        return is_panorama(image)


PANORAMA = OutputKind("a panorama from `headcue stitch`", _is_panorama_file)
