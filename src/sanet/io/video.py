"""Focal sweeps filmed as video."""

import io
import os
import threading
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import av
import numpy as np

from sanet.errors import SanetError, blame_file
from sanet.io.picture import Picture, Raster, Size
from sanet.io.samples import require_within_limits

_REMEDY = "copy it again, or export its frames as images"


def open_video(source: Path | bytes, name: object) -> list[Picture]:
    video = _Video(source, name)
    with blame_file(name, _REMEDY):
        count, size, deep = video.scan()
    return [Picture(f"{name}[{n}]", size, partial(video.frame, n), deep) for n in range(count)]


class _Video:
    """Reads forward only, since seeking by frame number is inexact in most codecs."""

    def __init__(self, source: Path | bytes, name: object) -> None:
        self.source, self.name, self.lock = source, name, threading.Lock()
        self.frames, self.position = self._decode_all(), 0

    def scan(self) -> tuple[int, Size, bool]:
        """Counts packets, not frames that are stated: editing and variable rates falsify those."""
        with self._open() as file, av.open(file, "r") as container:
            stream = container.streams.video[0]
            codec = stream.codec_context
            require_within_limits(self.name, (codec.width, codec.height))
            count, end = 0, 0.0
            for packet in container.demux():
                if packet.pts is not None and packet.time_base:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                count += packet.stream is stream and packet.size > 0 and not packet.is_discard
                require_within_limits(self.name, slices=count)
            if end < 0.9 * (container.duration or 0) / av.time_base:
                raise SanetError(f"{self.name}: is cut short after {count} frames", "copy it again")
        first = self.frame(0)
        return count, first.size, first.values.dtype == np.uint16

    def frame(self, index: int, _: int | None = None) -> Raster:
        with self.lock, blame_file(self.name, _REMEDY):
            if index < self.position:
                self.frames, self.position = self._decode_all(), 0
            frame = next(islice(self.frames, index - self.position, None))
            self.position = index + 1
            deep = frame.format.components[0].bits > 8
            values = frame.to_ndarray(format="rgb48le" if deep else "rgb24")
        return Raster(np.ascontiguousarray(np.rot90(values, round(frame.rotation / 90))))

    def _decode_all(self) -> Iterator[av.VideoFrame]:
        with self._open() as file, av.open(file, "r") as container:
            yield from container.decode(video=0)

    def _open(self) -> io.BufferedIOBase:
        """FFmpeg never sees the name, which it could take for an address or fail to encode."""
        if isinstance(self.source, bytes):
            return io.BytesIO(self.source)
        return open(os.open(self.source, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
