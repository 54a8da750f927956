"""Runs in the peers' environment. A line on standard input names a peer and a file, and gets one pass's times."""

import contextlib
import json
import os
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np


@cache
def yolo(form: str, size: tuple[int, int]):
    """Its weights are random, so it finds nothing, and its tracker has no work."""
    from ultralytics import YOLO

    if form == "PyTorch":
        return partial(YOLO, "yolo26n.yaml", task="detect")
    exported = Path(YOLO("yolo26n.yaml").export(format=form.lower(), imgsz=size))
    return partial(YOLO, str(exported.rename(f"{size[0]}_{exported.name}")), task="detect")


@cache
def job(name: str, file: str):
    """What to call, and with what."""
    inputs, (kind, _, form) = np.load(file), name.partition(" ")
    if kind == "trackers":
        import supervision as sv
        import trackers

        return getattr(trackers, form)().update, [sv.Detections(each[:, :4], confidence=each[:, 4]) for each in inputs]
    options = {"tracker": "bytetrack.yaml", "persist": True} if kind == "track" else {}
    return partial(getattr(yolo(form, size := inputs.shape[1:3])(), kind), imgsz=size, verbose=False, **options), inputs


def main() -> None:
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=os.getcwd())
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", YOLO_VERBOSE="0")
    answers = sys.stdout
    if "f32" in sys.argv:  # Ultralytics has no option for it.
        from openvino import Core

        compiled, plain = Core.compile_model, {"INFERENCE_PRECISION_HINT": "f32"}
        Core.compile_model = lambda *given, config, **more: compiled(*given, config=config | plain, **more)
    with contextlib.redirect_stdout(sys.stderr):
        for line in sys.stdin:
            (call, inputs), times_s = job(*json.loads(line)), []
            for each in inputs:
                start = time.perf_counter()
                call(each)
                times_s.append(time.perf_counter() - start)
            print(json.dumps(times_s), file=answers, flush=True)


if __name__ == "__main__":
    main()
