"""The kinds of file that hold pictures, by their suffixes."""

TIFF = {".tif", ".tiff"}
HEIC = {".heic", ".heif", ".hif"}
CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2"}
CAMERA_RAW |= {".3fr", ".iiq", ".raw", ".srw"}
ORDINARY = {".avif", ".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".pgm", ".ppm"}
DEVELOPED = ORDINARY | TIFF | HEIC | {".webp"}
IMAGE_SUFFIXES = DEVELOPED | CAMERA_RAW | {".lfr"}

VIDEO = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm"}
CONTAINERS = VIDEO | {".lfp", ".mat", ".npy"}
"""Files that always hold a whole stack."""
STACK_SUFFIXES = IMAGE_SUFFIXES | CONTAINERS
