"""Runs in the peers' environment: tracks the files that tracking.py names on standard input, and scores all."""

import json
import sys
from collections import Counter
from importlib.metadata import version

import cv2
import numpy as np
import supervision as sv
from trackers import BoTSORTTracker, ByteTrackTracker, OCSORTTracker
from trackeval.metrics import CLEAR, HOTA

MEMORY_FRAMES = 60  # as long as Keelwatch's
METRICS = HOTA(), CLEAR({"PRINT_CONFIG": False})


def peers(threshold: float) -> dict:
    """Each gets the detector's threshold, since its own default suits another detector's scores."""
    shared = {"lost_track_buffer": MEMORY_FRAMES, "high_conf_det_threshold": threshold}
    return {
        "ByteTrack": ByteTrackTracker(track_activation_threshold=threshold, **shared),
        "OC-SORT": OCSORTTracker(**shared),
        "BoT-SORT": BoTSORTTracker(track_activation_threshold=threshold, **shared),
    }


def track(tracker, detections: np.ndarray, frames: np.ndarray) -> np.ndarray:
    rows = [np.empty((0, 6))]
    for index, frame in enumerate(frames):
        found = detections[detections[:, 0] == index]
        picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if isinstance(tracker, BoTSORTTracker) else None
        tracks = tracker.update(sv.Detections(found[:, 2:], confidence=found[:, 1]), picture)
        if len(tracks):
            table = np.column_stack([np.full(len(tracks), index), tracks.tracker_id, tracks.xyxy])
            rows.append(table[tracks.tracker_id >= 0])
    return np.vstack(rows)


def score(tracks: np.ndarray, truth: np.ndarray, ignore: np.ndarray, frames: int) -> list[dict]:
    """A box that lies in a region to ignore, and on no boat, is not judged."""
    tracks, truth = tracks.copy(), truth.copy()
    data: dict = {"gt_ids": [], "tracker_ids": [], "similarity_scores": [], "num_timesteps": frames}
    for side, table in ("gt", truth), ("tracker", tracks):
        numbers, table[:, 1] = np.unique(table[:, 1], return_inverse=True)
        data[f"num_{side}_ids"] = len(numbers)
    for index in range(frames):
        seen, real, unsure = (table[table[:, 0] == index] for table in (tracks, truth, ignore))
        overlap = sv.box_iou_batch(real[:, 2:], seen[:, 2:]).astype(float)
        inside = sv.box_iou_batch(unsure[:, 2:], seen[:, 2:], sv.OverlapMetric.IOS).max(axis=0, initial=0)
        judged = (inside < 0.5) | (overlap.max(axis=0, initial=0) >= 0.5)
        data["gt_ids"].append(real[:, 1].astype(int))
        data["tracker_ids"].append(seen[judged, 1].astype(int))
        data["similarity_scores"].append(overlap[:, judged])
    data |= {f"num_{side}_dets": sum(map(len, data[f"{side}_ids"])) for side in ("gt", "tracker")}
    return [metric.eval_sequence(data) for metric in METRICS]


def main() -> None:
    print(f"trackers {version('trackers')}, TrackEval {version('trackeval')}: HOTA / ID switches")
    switches: Counter = Counter()
    for group, files in json.load(sys.stdin).items():
        results: dict = {}
        for file in files:
            given = np.load(file)
            frames = np.load(str(given["frames"]), mmap_mode="r")
            tracks = {"Keelwatch": given["ours"], "with proof_s 0": given["without_proof"]}
            tracks |= {
                name: track(peer, given["detections"], frames)
                for name, peer in peers(given["threshold"].item()).items()
            }
            for name, table in tracks.items():
                results.setdefault(name, {})[file] = score(table, given["truth"], given["ignore"], len(frames))
        cells = []
        for name, by_file in results.items():
            hota, clear = (
                metric.combine_sequences({file: scores[index] for file, scores in by_file.items()})
                for index, metric in enumerate(METRICS)
            )
            switches[name] += int(clear["IDSW"])
            cells.append(f"{name} {100 * hota['HOTA'].mean():.1f} / {clear['IDSW']}")
        print(f"  {group}: {', '.join(cells)}", flush=True)
    print(f"  ID switches in sum: {dict(switches)}")


if __name__ == "__main__":
    main()
