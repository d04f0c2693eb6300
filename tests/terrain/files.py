"""Writers of small map files."""

import io
import struct
import zipfile
import zlib

import numpy as np
import tifffile


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def png(pixels, size=None):
    """A PNG written from the specification, as Pillow cannot write 16-bit colour."""
    pixels = np.atleast_3d(pixels)
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[pixels.shape[2]]
    header = struct.pack(
        ">IIBBBBB", *(size or pixels.shape[1::-1]), 8 * pixels.itemsize, colour, 0, 0, 0
    )
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    )


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def tiff(values, *tags, **options):
    return saved(lambda stream: tifffile.imwrite(stream, values, extratags=tags, **options))


def metadata(band=0, **items):
    """GDAL's tag for a band's scale, offset and unit."""
    item = '<Item name="{0}" sample="{2}" role="{0}">{1}</Item>'
    text = "".join(item.format(name, value, band) for name, value in items.items())
    return f"<GDALMetadata>{text}</GDALMetadata>"
