"""The fusion's topics."""

from functools import partial
from typing import Any

from nmea_msgs.msg import Sentence
from perception_msgs import msg
from radar_msgs.msg import RadarTracks
from sensor_msgs.msg import CameraInfo, Image, Imu, NavSatFix
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from perception_ros.topics import Topic
from target_fusion import messages
from target_fusion.markers import markers_of
from target_fusion.picture import Picture

_PARTS = {"sensors": msg.SensorState, "targets": msg.Target, "sightings": msg.Sighting, "stations": msg.Station}
_BURST = 4000  # sentences, which a multiplexer may send at once


def _one_way(*_: Any) -> Any:
    raise NotImplementedError("no node of ours is on that side of this topic")


def _sentence(header: Header, line: str) -> Sentence:
    return Sentence(header=header, sentence=line)


def _target_array(header: Header, picture: Picture) -> msg.TargetArray:
    fields = messages.fields_of(picture)
    parts = {name: [kind(**each) for each in fields[name]] for name, kind in _PARTS.items()}
    return msg.TargetArray(header=header, **fields | parts)


NMEA: Topic[str] = Topic("nmea", Sentence, _sentence, lambda message: message.sentence, _BURST)
NMEA_OUT: Topic[str] = Topic("nmea_out", Sentence, _sentence, NMEA.decode, _BURST)
FIX = Topic("fix", NavSatFix, _one_way, messages.fix_of, 100)
IMU = Topic("imu", Imu, _one_way, messages.attitude_of, 400)
RADAR_TRACKS = Topic("radar_tracks", RadarTracks, _one_way, messages.echoes_of)
CAMERA_INFO = Topic("camera_info", CameraInfo, _one_way, messages.lens_of, 100)
FRAME_SIZE = Topic("image", Image, _one_way, messages.size_of, 1)
TF = Topic("/tf", TFMessage, _one_way, partial(messages.transforms_of, static=False), 400)
TF_STATIC = Topic("/tf_static", TFMessage, _one_way, partial(messages.transforms_of, static=True), 100, latched=True)
TARGETS = Topic("targets", msg.TargetArray, _target_array, messages.picture_of)
TARGET_MARKERS: Topic[Picture] = Topic("target_markers", MarkerArray, markers_of, _one_way)
