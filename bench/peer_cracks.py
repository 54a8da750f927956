"""Runs in the peer's environment. Prints the frames a second at which YOLO26n-seg outlines objects in a 720p video."""

import os
import sys
import time

if __name__ == "__main__":
    os.environ.update(
        YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=os.getcwd(), OPENVINO_TELEMETRY_OPTOUT="1"
    )
    from ultralytics import YOLO

    size = 736, 1280
    model = YOLO(YOLO("yolo26n-seg.yaml").export(format="openvino", imgsz=size), task="segment")
    results = model.predict(sys.argv[1], imgsz=size, stream=True, verbose=False)
    next(results)
    start = time.perf_counter()
    print(sum(1 for _ in results) / (time.perf_counter() - start))
