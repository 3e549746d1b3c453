"""The frames of an image file, from its header alone; each decodes when it is asked to."""

from pathlib import Path

from sanet.errors import SanetError, extra, unreadable
from sanet.io.formats import CAMERA_RAW, HEIC, TIFF
from sanet.io.names import require_file
from sanet.io.picture import Picture
from sanet.io.pillow import pillow_frames


def open_frames(path: Path) -> list[Picture]:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".lfr":
        raise SanetError(
            f"{path}: raw Lytro data is not supported; export a focal stack or views "
            "with Lytro Desktop or PlenoptiCam"
        )
    if suffix in CAMERA_RAW:
        from sanet.io.raw import raw_frames

        return raw_frames([path])
    if suffix in HEIC:
        extra("pillow_heif", "heic", f"{path}: HEIC").register_heif_opener()
    with unreadable(path):
        if suffix in TIFF:
            from sanet.io.tiff import tiff_frames

            return tiff_frames(path)
        return pillow_frames(path, path)
