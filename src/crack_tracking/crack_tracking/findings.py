"""A confirmed crack as its users get it."""

from typing import Any

from crack_tracking.crack import Crack
from crack_tracking.evidence import Moment

UNREVIEWED = "unreviewed"


def time_code(time_s: float | None) -> str | None:
    if time_s is None:
        return None
    minutes, ms = divmod(round(1000 * max(time_s, 0)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}"


def finding(crack: Crack, mm_per_px: float | None) -> dict[str, Any]:
    """Pixels are those of the frame that is its evidence."""
    evidence = crack.evidence
    assert evidence
    length_px = crack.length * evidence.scale
    return {
        "id": crack.id,
        "status": UNREVIEWED,
        "remark": "",
        **_place(evidence.moment),
        "confidence": round(crack.confidence, 3),
        "length_px": round(length_px, 1),
        "width_px": round(evidence.width_px, 2),
        "length_mm": mm_per_px and round(length_px * mm_per_px, 1),
        "width_mm": mm_per_px and round(evidence.width_px * mm_per_px, 3),
        "sightings": crack.sightings,
        "former_ids": crack.former_ids,
        "box": evidence.box,
        "line": evidence.line,
        "first_seen": _place(crack.first),
        "last_seen": _place(crack.last),
    }


def _place(moment: Moment) -> dict[str, Any]:
    return {
        "recording": moment.part,
        "source": moment.source,
        "frame": moment.frame,
        "stamp": round(moment.stamp_s, 6),
        "time_code": time_code(moment.time_s),
    }
