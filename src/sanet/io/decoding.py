"""The frames of an image file, from its header alone; each decodes when it is asked to."""

from pathlib import Path

from sanet.errors import SanetError, blame_file, import_extra
from sanet.io.formats import CAMERA_RAW, HEIC, TIFF
from sanet.io.names import require_file
from sanet.io.picture import Picture
from sanet.io.pillow import open_with_pillow


def open_frames(path: Path) -> list[Picture]:
    require_file(path)
    suffix = path.suffix.lower()
    if suffix == ".lfr":
        raise SanetError(
            f"{path}: raw Lytro data is not supported",
            "export a focal stack or views with Lytro Desktop or PlenoptiCam",
        )
    if suffix in CAMERA_RAW:
        from sanet.io.raw import open_raw

        return open_raw([path])
    if suffix in HEIC:
        import_extra("pillow_heif", "heic", f"{path}: HEIC").register_heif_opener()
    with blame_file(path):
        if suffix in TIFF:
            from sanet.io.tiff import open_tiff

            return open_tiff(path)
        return open_with_pillow(path, path)
