"""How a target is worded and coloured, on the overlay, the plan, the plot and in RViz."""

from target_fusion.chart import NAUTICAL_MILE_M
from target_fusion.picture import CPA, NO_AIS, STEADY_BEARING, Picture, Target

VECTOR_S = 60.0  # A vector shows the run of this long.
ALERT_RGB, _AIS_RGB, _OTHER_RGB = (255, 70, 60), (70, 220, 110), (255, 190, 40)
_ALERTS = {NO_AIS: "NO AIS", CPA: "CPA", STEADY_BEARING: "STEADY"}


def colour_rgb(target: Target) -> tuple[int, int, int]:
    return ALERT_RGB if target.alerts else _OTHER_RGB if target.mmsi is None else _AIS_RGB


def distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / NAUTICAL_MILE_M:.2f} NM"


def caption(target: Target) -> str:
    words = [target.label] + ([] if target.range_m is None else [distance(target.range_m)])
    names = _ALERTS if target.cpa_m is None else _ALERTS | {CPA: f"(CPA {distance(target.cpa_m)})"}
    return " ".join([*words, *(names.get(alert, alert) for alert in target.alerts), *["DEGRADED"] * target.degraded])


def warnings(picture: Picture) -> list[str]:
    beacons = [
        f"DISTRESS BEACON {each.mmsi}"
        + ("" if each.range_m is None else f" {distance(each.range_m)} at {each.bearing_deg:03.0f}")
        for each in picture.beacons
    ]
    unplaced = sum(target.bearing_deg is None for target in picture.targets)
    return beacons + picture.troubles() + [f"{unplaced} targets have no bearing, and are not drawn"] * bool(unplaced)
