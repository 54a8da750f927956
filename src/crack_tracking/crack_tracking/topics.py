"""The topics that only the crack graph has."""

import math
from typing import Any

from perception_msgs.msg import Finding, FindingArray
from std_msgs.msg import Header

from perception_ros.topics import IMAGE_RAW, Topic

_AS_THEY_ARE = ("id", "former_ids", "confidence", "length_px", "width_px", "sightings")


def _finding_array(header: Header, findings: list[dict[str, Any]]) -> FindingArray:
    messages = [
        Finding(
            **{name: finding[name] for name in _AS_THEY_ARE},
            **{name: math.nan if finding[name] is None else finding[name] for name in ("length_mm", "width_mm")},
            **dict(zip(("x1", "y1", "x2", "y2"), finding["box"], strict=True)),
            best_stamp_s=finding["stamp"],
            first_stamp_s=finding["first_seen"]["stamp"],
            last_stamp_s=finding["last_seen"]["stamp"],
        )
        for finding in findings
    ]
    return FindingArray(header=header, findings=messages)


def _findings(message: FindingArray) -> list[dict[str, Any]]:
    return [{name: getattr(each, name) for name in each.get_fields_and_field_types()} for each in message.findings]


MASKS = Topic("crack_masks", IMAGE_RAW.message_type, IMAGE_RAW.encode, IMAGE_RAW.decode)
FINDINGS = Topic("findings", FindingArray, _finding_array, _findings)
