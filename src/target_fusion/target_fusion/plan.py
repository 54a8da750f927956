"""A picture from above, with the bow up."""

from math import radians

import cv2
import numpy as np

from perception_core.drawing import ALARM_BGR, label
from target_fusion import legend
from target_fusion.chart import KNOT_M_S, NAUTICAL_MILE_M, towards
from target_fusion.picture import Picture

_SCALES_NM = (0.25, 0.5, 0.75, 1.5, 3.0, 6.0)
_SEA_BGR, _RING_BGR, _WHITE = (48, 30, 14), (110, 90, 70), (255, 255, 255)
_NAMED = 12


def draw_plan(picture: Picture, side_px: int) -> np.ndarray:
    """The scale holds the nearest targets, which are named."""
    plan, zoom = np.full((side_px, side_px, 3), _SEA_BGR, np.uint8), max(1, round(side_px / 540))
    targets = sorted(picture.targets, key=lambda each: (not each.alerts, each.range_m or 0))
    farthest_nm = max((each.range_m or 0 for each in targets[:_NAMED]), default=0) / NAUTICAL_MILE_M
    scale_nm = next((each for each in _SCALES_NM if each >= farthest_nm), _SCALES_NM[-1])
    radius_px, middle, up_deg = 0.47 * side_px, np.full(2, side_px / 2), picture.own.heading_deg or 0

    def offset(bearing_deg: float | None, range_m: float) -> np.ndarray:
        reach_px = 0 if bearing_deg is None else radius_px * min(range_m / NAUTICAL_MILE_M / scale_nm, 4)
        return towards(radians((bearing_deg or 0) - up_deg), reach_px) * (1, -1)

    def line(start: np.ndarray, end: np.ndarray, colour: tuple[int, ...]) -> None:
        cv2.line(plan, start.astype(int).tolist(), end.astype(int).tolist(), colour, zoom, cv2.LINE_AA)

    for ring in 1, 2, 3:
        cv2.circle(plan, middle.astype(int).tolist(), int(radius_px * ring / 3), _RING_BGR, zoom, cv2.LINE_AA)
    line(middle, middle + offset(picture.own.cog_deg, (picture.own.sog_kn or 0) * KNOT_M_S * legend.VECTOR_S), _WHITE)
    cv2.drawMarker(plan, middle.astype(int).tolist(), _WHITE, cv2.MARKER_TRIANGLE_UP, 10 * zoom, zoom)
    taken: list[tuple[int, int, int]] = []
    for rank, target in enumerate(targets):
        if target.bearing_deg is None:
            continue
        colour = legend.colour_rgb(target)[::-1]
        at = middle + offset(target.bearing_deg, target.range_m or scale_nm * NAUTICAL_MILE_M)
        if target.range_m is None:
            line(middle, at, colour)
            at = (at + middle) / 2
        else:
            cv2.circle(plan, at.astype(int).tolist(), 4 * zoom, colour, cv2.FILLED, cv2.LINE_AA)
            line(at, at + offset(target.cog_deg, (target.sog_kn or 0) * KNOT_M_S * legend.VECTOR_S), colour)
        if rank < _NAMED and np.abs(at - middle).max() < side_px / 2:
            label(plan, legend.caption(target), (int(at[0]) + 8 * zoom, int(at[1])), zoom, colour, _SEA_BGR, taken)
    up = "north up" if picture.own.heading_deg is None else f"head up, {up_deg:03.0f}"
    label(plan, f"{scale_nm:g} NM, {up}", (6 * zoom, 16 * zoom), zoom, _WHITE, _SEA_BGR)
    return plan


def draw_warnings(image: np.ndarray, warnings: list[str]) -> None:
    zoom = max(1, round(min(image.shape[:2]) / 540))
    for index, text in enumerate(warnings[:8]):
        label(image, text, (6 * zoom, len(image) - (8 + 16 * index) * zoom), zoom, _WHITE, ALARM_BGR)
