"""A picture for RViz, in the ship's frame. Without a heading, north is along the bow."""

from math import cos, radians, sin

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from target_fusion import legend
from target_fusion.chart import KNOT_M_S
from target_fusion.picture import Picture

_RAY_M, _NAMED, _LASTS_S = 1500.0, 50, 3


def markers_of(header: Header, picture: Picture) -> MarkerArray:
    def marker(kind: int, size_m: float, name: str, number: int = 0) -> Marker:
        made = Marker(header=header, ns=name, id=number, type=kind, scale=Vector3(x=size_m, y=size_m, z=size_m))
        made.lifetime.sec, made.color = _LASTS_S, _colour(legend.ALERT_RGB)
        return made

    def point(bearing_deg: float, range_m: float, start: Point | None = None) -> Point:
        angle, start = radians(bearing_deg - (picture.own.heading_deg or 0)), start or Point()
        return Point(x=start.x + range_m * cos(angle), y=start.y - range_m * sin(angle))

    places, lines = marker(Marker.SPHERE_LIST, 25.0, "targets"), marker(Marker.LINE_LIST, 4.0, "vectors")
    texts: list[Marker] = []
    for target in sorted(picture.targets, key=lambda each: (not each.alerts, each.range_m or 0)):
        if target.bearing_deg is None:
            continue
        at, colour = point(target.bearing_deg, target.range_m or _RAY_M), _colour(legend.colour_rgb(target))
        if target.range_m is None:
            lines.points.extend([Point(), at])
        else:
            places.points.append(at)
            places.colors.append(colour)
            run_m = 0 if target.cog_deg is None else (target.sog_kn or 0) * KNOT_M_S * legend.VECTOR_S
            lines.points.extend([at, point(target.cog_deg or 0, run_m, at)])
        lines.colors.extend([colour, colour])
        if len(texts) < _NAMED:
            texts.append(text := marker(Marker.TEXT_VIEW_FACING, 30.0, "names", len(texts)))
            text.pose.position, text.color, text.text = Point(x=at.x, y=at.y, z=40.0), colour, legend.caption(target)
    banner = marker(Marker.TEXT_VIEW_FACING, 40.0, "warnings")
    banner.text = "\n".join(
        legend.warnings(picture) + ["no heading: north is ahead"] * (picture.own.heading_deg is None)
    )
    shown = [each for each in (places, lines, banner) if each.points or each.text]
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *shown, *texts])


def _colour(rgb: tuple[int, int, int]) -> ColorRGBA:
    return ColorRGBA(r=rgb[0] / 255, g=rgb[1] / 255, b=rgb[2] / 255, a=1.0)
