"""What a vessel tells the fusion about its sensors and its limits."""

from typing import Annotated

from pydantic import StringConstraints, model_validator

from perception_core.settings import Settings, setting

CAMERA, RADAR = "camera", "radar"  # the sensors whose topics lie in the node's own namespace
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$")]


class Mounting(Settings):
    yaw_deg: float | None = setting(
        None, "Where it points, clockwise from the bow, if it is fixed. Unset takes the pose from TF.", "°"
    )
    forward_m: float = setting(0.0, "With `yaw_deg`, its place ahead of the GNSS antenna.", "m", ge=-500, le=500)
    starboard_m: float = setting(0.0, "With `yaw_deg`, its place to starboard of the antenna.", "m", ge=-500, le=500)
    latency_s: float = setting(0.0, "How much later than the measurement its stamps are.", "s", ge=-5, le=5)
    bearing_sigma_deg: float = setting(
        1.0, "The error of its true bearings. Too low shows ships twice, too high hides boats.", "°", gt=0, le=20
    )


class CameraSettings(Mounting):
    pitch_deg: float = setting(0.0, "With `yaw_deg`, how far it looks up.", "°", ge=-90, le=90)
    roll_deg: float = setting(0.0, "With `yaw_deg`, how far its right side dips.", "°", ge=-180, le=180)
    height_m: float | None = setting(None, "Its height above the water, for ranges.", "m", gt=0, le=1000)
    fov_deg: float | None = setting(None, "The horizontal field of view, without a `camera_info`.", "°", gt=0, lt=170)
    width_px: int | None = setting(None, "With `fov_deg`, the frame's width. Unset takes `image`'s.", "px", ge=1)
    height_px: int | None = setting(None, "With `width_px`, the frame's height.", "px", ge=1)
    tilt_sigma_deg: float = setting(0.5, "The error of its pitch. Lower gives ranges farther out.", "°", gt=0, le=20)
    yaw_error_deg: float = setting(0.0, "Taken off its bearings. Diagnostics estimate it.", "°", ge=-180, le=180)

    @model_validator(mode="after")
    def _whole_size(self) -> "CameraSettings":
        if (self.width_px is None) != (self.height_px is None):
            raise ValueError("width_px and height_px go together")
        return self


class RadarSettings(Mounting):
    range_sigma_m: float = setting(20.0, "The error of its ranges, where it gives no covariance.", "m", gt=0, le=1000)


class FusionSettings(Settings):
    camera: CameraSettings = setting(CameraSettings(), "The camera in this node's namespace.")
    radar: RadarSettings = setting(RadarSettings(), "The radar of `radar_tracks`, TTM and TLL.")
    cameras: dict[Name, CameraSettings] = setting(
        {}, "More cameras: `cameras.NAME.*` is as `camera.*`, for the topics in the namespace `NAME`."
    )
    radars: dict[Name, RadarSettings] = setting(
        {}, "More radars or lidars: `radars.NAME.*` is as `radar.*`, for `NAME/radar_tracks`."
    )
    base_frame: str = setting("base_link", "The ship's TF frame: at the GNSS antenna, x to the bow and z up.")
    own_mmsi: int | None = setting(None, "Own ship's, which is no target. Unset learns it from VDO.", ge=0)
    variation_deg: float | None = setting(
        None, "Magnetic variation, east positive, where no sentence gives it.", "°", ge=-180, le=180
    )
    sway_deg: float = setting(3.0, "How much the ship rolls and pitches, without `imu`. 0 ashore.", "°", ge=0, le=45)
    cpa_m: float = setting(500.0, "A closest approach within this raises an alert.", "m", live=True, ge=0)
    tcpa_s: float = setting(720.0, "How far ahead a closest approach raises an alert.", "s", live=True, ge=0)
    ais_silence_s: float = setting(30.0, "After this long without AIS, no vessel is said to lack it.", "s", gt=0)
    ais_memory_s: float = setting(420.0, "How long a vessel outlasts its last AIS report.", "s", gt=0, le=86400)
    radar_memory_s: float = setting(15.0, "How long a target outlasts its last radar report.", "s", gt=0, le=600)
    camera_memory_s: float = setting(20.0, "How long a boat outlasts leaving the camera's view.", "s", ge=2, le=600)
    ttm_first: int = setting(50, "The lowest target number in our TTM. Keep clear of the radar's.", ge=0, le=999)
    ttm_last: int = setting(99, "The highest. Alerted and near targets get the numbers first.", ge=0, le=999)
    ttm_ais: bool = setting(True, "Send TTM for AIS vessels too. Off for a plotter that has AIS itself.")

    @model_validator(mode="after")
    def _consistent(self) -> "FusionSettings":
        if self.ttm_first > self.ttm_last:
            raise ValueError("ttm_first is above ttm_last")
        names = ["ais", "gnss", "heading", CAMERA, RADAR, *self.cameras, *self.radars]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sensors are named {taken[0]}")
        return self
