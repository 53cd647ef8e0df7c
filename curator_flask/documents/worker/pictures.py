"""Reads pictures, and turns them into images that every provider takes: upright, not too large, PNG or JPEG."""

import math
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO

from PIL import ExifTags, Image, ImageOps

from curator_flask.documents import formats
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.documents.worker.requests import PageImage, Render
from curator_flask.messages import coded

# Providers shrink a larger image themselves. This is A3 at 150 dpi.
MAX_PIXELS = 4_400_000
# Encoded, this is 5 MB, the lowest limit that any provider sets on one image.
MAX_UNCHANGED_BYTES = 3_700_000
JPEG_QUALITY = 88
# Pillow tries no other decoder, whatever a file claims to be.
DECODERS = ["PNG", "JPEG", "WEBP", "TIFF"]
# The modes of a PNG or a JPEG that every provider shows as a person would see them.
PLAIN_MODES = ("1", "L", "P", "RGB")
UPRIGHT = 1


def read(blank: Document, data: bytes) -> Document:
    """Decode every page, since a picture that was cut short opens without complaint."""
    with _open(data) as picture:
        # Only a TIFF has pages. The further frames of other types are previews or animation.
        page_count = getattr(picture, "n_frames", 1) if blank.media_type == formats.TIFF else 1
        pixels = 0
        for index in range(page_count):
            picture.seek(index)
            picture.load()
            pixels += min(picture.width * picture.height, MAX_PIXELS)
    return replace(blank, page_count=page_count, scanned_pages=page_count, pixels=pixels)


def render(request: Render) -> Iterator[PageImage]:
    with _open(request.data) as picture:
        if _can_go_unchanged(picture, request):
            yield PageImage(request.media_type, request.data)
            return
        for index in request.pages:
            picture.seek(index)
            page = _to_rgb(ImageOps.exif_transpose(_with_square_pixels(picture)))
            scale = scale_to_fit(page.width, page.height, request.max_side)
            page.thumbnail((math.ceil(page.width * scale), math.ceil(page.height * scale)))
            yield to_jpeg(page)


def scale_to_fit(width: float, height: float, max_side: int) -> float:
    """Return the factor, at most 1, that brings an image within the limits on its area and its sides."""
    # One pixel is kept spare, as sizes are rounded up.
    return min(1, math.sqrt(MAX_PIXELS / (width * height)), (max_side - 1) / max(width, height))


def to_jpeg(image: Image.Image) -> PageImage:
    file = BytesIO()
    image.save(file, "JPEG", quality=JPEG_QUALITY, comment=b"")
    return PageImage(formats.JPEG, file.getvalue())


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(BytesIO(data), formats=DECODERS)
    except Image.DecompressionBombError:
        raise UnreadableError(coded("picture_too_large", "It has too many pixels. Save a smaller copy.")) from None


def _can_go_unchanged(picture: Image.Image, request: Render) -> bool:
    return (
        picture.format in ("PNG", "JPEG")
        and picture.mode in PLAIN_MODES
        and not picture.has_transparency_data
        and picture.getexif().get(ExifTags.Base.Orientation, UPRIGHT) == UPRIGHT
        and max(picture.size) <= request.max_side
        and len(request.data) <= MAX_UNCHANGED_BYTES
    )


def _with_square_pixels(picture: Image.Image) -> Image.Image:
    """Stretch a fax, which has half as many dots down the page as across it."""
    across, down = map(float, picture.info.get("dpi", (1, 1)))
    if not 1.5 * down < across < 3 * down:
        return picture
    return picture.resize((picture.width, round(picture.height * across / down)))


def _to_rgb(picture: Image.Image) -> Image.Image:
    """Return a picture as it looks on white paper."""
    if picture.mode.startswith("I;16"):  # Converting would turn all but the darkest greys white.
        picture = picture.convert("I").point(lambda grey: grey / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    paper = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")
