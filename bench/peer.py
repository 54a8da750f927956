"""Runs in the peer's environment. For each line on standard input, times one pass over the frames and prints JSON."""

import contextlib
import json
import os
import sys
import time

import numpy as np


def main() -> None:
    os.environ.update(
        YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=os.getcwd(), OPENVINO_TELEMETRY_OPTOUT="1"
    )
    frames, answers = np.load(sys.argv[1]), sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        import ultralytics

        size = frames.shape[1:3]
        model = ultralytics.YOLO(ultralytics.YOLO("yolo26n.yaml").export(format="openvino", imgsz=size), task="detect")
        for _ in sys.stdin:
            times_s = []
            for frame in frames:
                start = time.perf_counter()
                model.predict(frame, imgsz=size, verbose=False)
                times_s.append(time.perf_counter() - start)
            print(json.dumps({"version": ultralytics.__version__, "times_s": times_s}), file=answers, flush=True)


if __name__ == "__main__":
    main()
