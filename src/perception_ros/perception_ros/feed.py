"""Reads a camera node's own source on a thread, so that a stalled camera never blocks the node."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from perception_core.errors import InputError
from perception_core.frames import Frame
from perception_core.program import abandon
from perception_core.sources import is_live, open_recording

_RECONNECT_S = 1.0
_KEPT = 16


class Feed:
    """Queues frames stamped by `now_s`, and calls `wake` for each.

    A live source is reconnected for ever. A recording plays at its own pace while `ready()`, and waits for the
    node rather than drop a frame.
    """

    def __init__(
        self,
        source: str,
        fps: float,
        loop: bool,
        colour: bool,
        now_s: Callable[[], float],
        ready: Callable[[], bool],
        wake: Callable[[], None],
    ) -> None:
        self._source, self._fps, self._loop, self._colour = source, fps, loop, colour
        self._open = partial(open_recording, source, fps, colour=colour)
        self._now_s, self._ready, self._wake = now_s, ready, wake
        self._frames: deque[Frame] = deque(maxlen=_KEPT)
        self._closed, self._changed = threading.Event(), threading.Condition()
        self._arrived = 0
        self.ended = False
        self.error: Exception | None = None  # of a live source, until it is back; of a recording, for good
        # A recording is opened here, so that a wrong path fails the start.
        work = self._stream if is_live(source) else partial(self._repeat, self._open().frames)
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def take(self) -> tuple[list[Frame], int]:
        """The waiting frames, and how many before them the queue had no room for."""
        with self._changed:
            frames, overflow = list(self._frames), self._arrived - len(self._frames)
            self._frames.clear()
            self._arrived = 0
            self._changed.notify()
        return frames, overflow

    def close(self) -> None:
        self._closed.set()
        self.take()
        self._thread.join(0.5)
        abandon(self._thread)

    def _run(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # The node ends with it. Left here, it would end the feed in silence.
            self.error = error
        self.ended = True

    def _put(self, frame: Frame, stamp_s: float) -> None:
        with self._changed:
            self._frames.append(replace(frame, stamp_s=stamp_s))
            self._arrived += 1
        self._wake()

    def _stream(self) -> None:
        from perception_core.sources.video import read_live

        while not self._closed.is_set():
            try:
                for frame in read_live(self._source, self._colour):
                    if self._closed.is_set():
                        return
                    self.error = None
                    self._put(frame, self._now_s())
            except InputError as error:
                self.error = error
            self._closed.wait(_RECONNECT_S)

    def _repeat(self, frames: Iterator[Frame]) -> None:
        self._play(frames)
        while self._loop and not self._closed.wait(1 / self._fps):
            self._play(self._open().frames)

    def _play(self, frames: Iterator[Frame]) -> None:
        previous_s = None
        for frame in frames:
            while not self._ready() and not self._closed.wait(0.02):
                previous_s = None
            if previous_s is None:
                due, stamp_s = time.monotonic(), self._now_s()
            else:
                # Stamps keep the recording's own intervals however slow the computer, so the tracks do too.
                step_s = frame.stamp_s - previous_s if frame.stamp_s > previous_s else 1 / self._fps
                due, stamp_s = max(due + step_s, time.monotonic()), stamp_s + step_s
            if self._closed.wait(due - time.monotonic()):
                return
            previous_s = frame.stamp_s
            self._put(frame, stamp_s)
            with self._changed:
                self._changed.wait_for(lambda: not self._frames or self._closed.is_set())
