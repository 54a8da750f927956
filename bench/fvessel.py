"""FVessel's clip-01: its true boxes and its AIS through the fusion."""

import csv
import json
from math import pi, radians
from pathlib import Path

import numpy as np

from keelwatch.voyage import instruments
from perception_core import boxes
from perception_core.boxes import Detections
from perception_core.tracking.tracks import Tracks
from target_fusion import Fusion, FusionSettings
from target_fusion.reports import Fix, Heading, Lens

START_S, SIZE_PX = 1654315512, (2560, 1440)


def as_tracks(ids, xyxy) -> Tracks:
    count = len(ids)
    found = Detections(np.reshape(xyxy, (-1, 4)).astype(float), np.ones(count), np.full(count, "ship", object))
    return Tracks(
        found, np.array(ids, np.int64), np.zeros(count, np.uint8), np.zeros((count, 2)), *np.zeros((2, count))
    )


def identities(data: Path) -> tuple[list[tuple[int, list[int | None]]], Fusion]:
    """For each box, its true MMSI and those that it may have. Each AIS report is given when it arrived."""
    folder = data / "fusion/fvessel/clip-01"
    lon, lat, azimuth, pitch, height, _, _, fx, fy, cx, cy = json.loads((folder / "camera_para.txt").read_text())
    fusion = Fusion(FusionSettings(camera={"yaw_deg": 0, "pitch_deg": pitch, "height_m": height}, sway_deg=0))
    fusion.take(Lens(SIZE_PX, np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])), START_S)
    tracked, named = (np.loadtxt(folder / f"clip-01_gt_{kind}.txt", delimiter=",") for kind in ("tracking", "fusion"))
    with (folder / "ais.csv").open() as file:
        rows, results = list(csv.DictReader(file)), []
    for second in range(int(tracked[-1, 0]) + 1):
        now_s = START_S + second
        for row in (row for row in rows if int(row["first_second"]) == second):
            fields = {name: float(row[name]) for name in ("lat", "lon", "speed", "course")}
            [line] = instruments.ais(18, int(row["mmsi"]), heading=int(row["heading"]), second=60, **fields)
            fusion.take(line, min(int(row["timestamp"]) / 1000, now_s))
        fusion.take(Fix("fix", lat, lon), now_s)
        fusion.take(Heading("gyro", radians(azimuth) % (2 * pi)), now_s)
        now = tracked[:, 0] == second
        fusion.take(as_tracks(tracked[now, 1], boxes.from_xywh(tracked[now, 2:6])), now_s)
        fusion.step(now_s)
        picture = fusion.picture()
        mmsis = {target.id: target.mmsi for target in picture.targets}
        given = {sighting.track_id: [mmsis[each] for each in sighting.target_ids] for sighting in picture.sightings}
        for row in tracked[now]:
            [truth] = named[(named[:, 0] == second) & (named[:, 2:6] == row[2:6]).all(axis=1), 1]
            results.append((int(truth), given[int(row[1])]))
    return results, fusion
