"""Video files, network streams and V4L2 cameras as frames, through PyAV."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from perception_core.addresses import redact, with_password
from perception_core.errors import InputError
from perception_core.frames import MAX_PHOTO_PIXELS, MAX_PIXELS, Frame
from perception_core.palettes import is_vivid

_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 5.0, 1.5
_SEEK_LEAD_S = 15.0  # Some containers land between key frames, and show nothing until the next.


def open_video(path: Path, fps: float, colour: bool, first_s: float) -> tuple[Iterator[Frame], int | None]:
    """The frames, stamped from the file's start, and their declared number. `fps` serves a file without stamps."""
    try:
        container = av.open(str(path.absolute()))
    except av.FFmpegError as error:
        raise InputError(f"{path} doesn't open as a video, and may be cut short: {error.strerror}") from None
    if not container.streams.video:
        container.close()
        raise InputError(f"{path} has no video")
    codec = container.streams.video[0].codec_context
    if codec and codec.width * codec.height > (limit := MAX_PHOTO_PIXELS if colour else MAX_PIXELS):
        container.close()
        raise InputError(f"{path} has frames above the limit of {limit:,} pixels")
    return _read_file(container, path, fps, colour, first_s), container.streams.video[0].frames or None


def _read_file(container: Any, path: Path, fps: float, colour: bool, first_s: float) -> Iterator[Frame]:
    with container:
        stream = container.streams.video[0]
        period_s = 1 / float(stream.average_rate or fps)
        start_s = float((stream.start_time or 0) * stream.time_base)
        stamp_s, end_s, count, cause = -period_s, 0.0, 0, ""
        declared_s, of_all_streams = _declared_length(container)
        try:
            if first_s > _SEEK_LEAD_S and declared_s:
                container.seek(round((start_s + first_s - _SEEK_LEAD_S) / stream.time_base), stream=stream)
            for packet in container.demux() if of_all_streams else container.demux(stream):
                if (ticks := packet.dts if packet.pts is None else packet.pts) is not None:
                    end_s = max(end_s, float((ticks + (packet.duration or 0)) * packet.time_base))
                if packet.stream is not stream:
                    continue
                for picture in _decode(packet):
                    timed = picture is not None and picture.time is not None and picture.time - start_s > stamp_s
                    stamp_s, count = picture.time - start_s if timed else stamp_s + period_s, count + 1
                    if stamp_s >= first_s:
                        yield _frame(picture, stamp_s, path.name, colour)
        except av.FFmpegError as error:
            cause = f" ({error.strerror})"
        # A sound codec's padding counts towards a file's length, and has no packets.
        slack_s = 1.5 * period_s + (0.2 if of_all_streams and container.streams.audio else 0)
    if cause or not count or end_s - (0 if of_all_streams else start_s) < declared_s - slack_s:
        raise InputError(
            f"{path} is cut short{cause}: it declares {declared_s:.2f} s, about {round(declared_s / period_s)} frames, "
            f"and holds {stamp_s + period_s:.2f} s, {count} frames"
        )


def _declared_length(container: Any) -> tuple[float, bool]:
    """Seconds, and whether they are those of the whole file, whose sound may outlast its video."""
    stream = container.streams.video[0]
    if container.format.name == "avi":  # FFmpeg shrinks a cut AVI's duration to fit, but not its frame count.
        return stream.frames * float(stream.time_base), False
    if stream.duration:
        return float(stream.duration * stream.time_base), False
    return (container.duration or 0) / av.time_base, True


def read_live(source: str, colour: bool = False) -> Iterator[Frame]:
    """Frames from a stream or a V4L2 device. A live source has no clean end: it always stops with an InputError."""
    name = redact(source)
    try:
        with _connect(source) as container:
            if not container.streams.video:
                raise InputError(f"{name} has no video")
            for packet in container.demux(video=0):
                for picture in _decode(packet):
                    yield _frame(picture, time.time(), name, colour)
    except (av.FFmpegError, OSError) as error:
        cause = error.strerror  # The error as a whole holds the address, password and all.
    else:
        cause = "the stream ended"
    raise InputError(f"{name}: {cause}")


def _connect(source: str) -> Any:
    if "://" in source:
        # TCP, because a lost UDP packet smears the picture until the next key frame.
        options = {"rtsp_transport": "tcp", "flags": "low_delay", "analyzeduration": "200000"}
        return av.open(
            with_password(source),
            options=options,
            timeout=(_OPEN_TIMEOUT_S, _READ_TIMEOUT_S),
        )
    try:
        # Y16 holds the sensor's counts, before the camera's own gain control flattens them.
        return av.open(source, format="v4l2", options={"input_format": "gray16le"})
    except av.FFmpegError:
        return av.open(source, format="v4l2")


def _decode(packet: Any) -> list[Any]:
    """The pictures of a packet, or one None for a packet that is damaged."""
    try:
        return list(packet.decode())
    except av.InvalidDataError:
        return [None]


def _frame(picture: Any, stamp_s: float, name: str, colour: bool) -> Frame:
    if picture is None or picture.is_corrupt:
        return Frame(None, stamp_s, name, "the video is damaged here")
    form = "gray16le" if picture.format.components[0].bits > 8 else "gray"
    if len(picture.format.components) > 1 and (
        colour or is_vivid(picture.to_ndarray(width=24, height=24, format="bgr24", interpolation="POINT"))
    ):
        form = "bgr24"
    return Frame(np.ascontiguousarray(picture.to_ndarray(format=form)), stamp_s, name)
