"""The small picture that shows which person has which number and tier."""

import importlib.util
import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from headcue.corpus.footage import SNAPSHOT_PX, Footage, Snapshot
from headcue.offline.people import People, Place

MAX_VIEWS = 6
_COLOURS = ("#ffd21f", "#5ad1ff", "#ff8ad8", "#8dff7a", "#ff9d4d", "#c9b3ff")

_View = tuple[Image.Image, dict[int, Place]]


def choose_snapshots(footage: Footage, people: People) -> list[Snapshot]:
    """As few as show everybody, in order of time."""
    shown = [set(_places(footage, snapshot, people)) for snapshot in footage.snapshots]
    chosen: list[int] = []
    missing = set(range(len(people)))
    for _ in range(MAX_VIEWS):
        best = max(range(len(shown)), key=lambda index: len(shown[index] & missing))
        if chosen and not shown[best] & missing:
            break
        chosen.append(best)
        missing -= shown[best]
    return [footage.snapshots[index] for index in sorted(chosen)]


def draw(footage: Footage | None, people: People, names: Sequence[str], mirrored: bool) -> bytes:
    """A JPEG of the snapshots. A table has none, and gets a diagram of the places."""
    views: list[_View] = []
    for snapshot in footage.snapshots if footage else ():
        assert footage
        image: Image.Image = Image.open(io.BytesIO(snapshot.jpeg.tobytes()))
        places = _places(footage, snapshot, people)
        if mirrored:
            places = {n: place._replace(x=image.width - place.x) for n, place in places.items()}
        views.append((ImageOps.mirror(image) if mirrored else image, places))
    views = views or [_diagram(people)]
    width, height = (max(image.size[side] for image, _ in views) for side in (0, 1))
    sheet = Image.new("RGB", (width * min(len(views), 2), height * ((len(views) + 1) // 2)))
    for index, (image, places) in enumerate(views):
        for number, place in places.items():
            _mark(image, number, names[number], place)
        sheet.paste(image, (index % 2 * width, index // 2 * height))
    content = io.BytesIO()
    sheet.save(content, "JPEG", quality=85)
    return content.getvalue()


def _places(footage: Footage, snapshot: Snapshot, people: People) -> dict[int, Place]:
    poses = footage.poses_in(snapshot.frame)
    return {
        number: Place(*(snapshot.scale * px for px in (face.u_px, face.v_px, face.width_px)))
        for face in poses.faces
        if (number := people.number_of(face.face_id, poses.time_s)) is not None
    }


def _diagram(people: People) -> _View:
    image = Image.new("RGB", (SNAPSHOT_PX, SNAPSHOT_PX // 2), "#303030")
    if not people.placed or not people:
        text = "The table does not say where faces are" if people else "No face was seen"
        ImageDraw.Draw(image).text((8, 6), text, "white", _font())
    places = [people.place(person) for person in people]
    if not people.placed:
        places = [Place(2 * number, 0, 1) for number in range(len(people))]
    if not places:
        return image, {}
    xs, ys, widths = zip(*places, strict=True)
    room = 3 * max(widths)
    scale = min(image.width / (max(xs) - min(xs) + room), image.height / (max(ys) - min(ys) + room))
    return image, {
        number: Place(
            image.width / 2 + scale * (x - (min(xs) + max(xs)) / 2),
            image.height / 2 + scale * (y - (min(ys) + max(ys)) / 2),
            scale * width,
        )
        for number, (x, y, width) in enumerate(places)
    }


def _mark(image: Image.Image, number: int, name: str, place: Place) -> None:
    pen, font, colour = ImageDraw.Draw(image), _font(), _COLOURS[number % len(_COLOURS)]
    x, y, half = place.x, place.y, 0.65 * place.width
    pen.rectangle((x - half, y - half, x + half, y + half), outline=colour, width=2)
    text = name if name == f"person {number}" else f"{number}: {' '.join(name.split())}"
    width, height = font.getlength(text) + 6, 19
    left = max(min(x - half, image.width - width), 0)
    top = min(y + half, image.height - height)
    pen.rectangle((left, top, left + width, top + height), fill=colour)
    pen.text((left + 3, top + 1), text, "black", font)


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own has no accents. Matplotlib's is found without importing it, which is slow."""
    package = importlib.util.find_spec("matplotlib")
    if not (package and package.origin):
        return ImageFont.load_default(14)
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 14)
