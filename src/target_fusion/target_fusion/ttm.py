"""Targets as TTM sentences, for a chart plotter."""

import re
from time import gmtime, strftime

from target_fusion.chart import NAUTICAL_MILE_M
from target_fusion.nmea import OWN_NAME, sentence
from target_fusion.picture import Picture, Target
from target_fusion.settings import FusionSettings

_MAX_LENGTH, _MAX_RANGE_M = 80, 99 * NAUTICAL_MILE_M  # of a sentence without its line end
_KEEPING = 0.8  # A target that has a number counts as this much nearer, so two don't take it by turns.


class TtmWriter:
    """A target keeps its number, and is sent as lost before another gets that. One without a range has no place."""

    def __init__(self, settings: FusionSettings) -> None:
        self._with_ais, self._free = settings.ttm_ais, list(range(settings.ttm_first, settings.ttm_last + 1))
        self._sent: dict[int, tuple[int, Target]] = {}

    def __call__(self, picture: Picture) -> list[str]:
        placed = [
            target
            for target in picture.targets
            if target.range_m is not None and target.range_m < _MAX_RANGE_M and (self._with_ais or target.mmsi is None)
        ]
        placed.sort(
            key=lambda each: (not each.alerts, (each.range_m or 0) * (_KEEPING if each.id in self._sent else 1))
        )
        wanted = {target.id: target for target in placed[: len(self._free) + len(self._sent)]}
        lost = [self._sent.pop(key) for key in list(self._sent) if key not in wanted]
        for key, target in wanted.items():
            if key in self._sent or self._free:
                self._sent[key] = self._sent[key][0] if key in self._sent else self._free.pop(0), target
        self._free += [number for number, _ in lost]
        return [_ttm(*each, True, picture.stamp_s) for each in lost] + [
            _ttm(*each, False, picture.stamp_s) for each in self._sent.values()
        ]


def _ttm(number: int, target: Target, lost: bool, stamp_s: float) -> str:
    def shown(value: float | None, unit: float, decimals: int, most: float = 999) -> str:
        return "" if value is None or abs(value / unit) > most else f"{value / unit:.{decimals}f}"

    status = "L" if lost else "Q" if target.sog_kn is None or target.degraded else "T"
    head = [
        *(f"RATTM,{number:02}", shown(target.range_m, NAUTICAL_MILE_M, 3)),
        *(shown(round(target.bearing_deg or 0, 1) % 360, 1, 1), "T", shown(target.sog_kn, 1, 1)),
        *(shown(target.cog_deg, 1, 1), "T", shown(target.cpa_m, NAUTICAL_MILE_M, 2), shown(target.tcpa_s, 60, 1), "N"),
    ]
    tail = f"{status},,{strftime('%H%M%S', gmtime(stamp_s))}.{int(stamp_s % 1 * 100):02},A"
    room = _MAX_LENGTH - len(sentence(",".join([*head, "", tail])))
    name = OWN_NAME + re.sub(r"[^A-Z0-9 .-]", "", target.label)
    return sentence(",".join([*head, name[:room].rstrip(), tail]))
