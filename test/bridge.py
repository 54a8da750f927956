"""A ship with a fusion on board, to which a test says what is around it."""

from math import degrees, radians, tan

import numpy as np

from fvessel import as_tracks
from keelwatch.voyage import instruments
from keelwatch.voyage.traffic import START_S
from target_fusion import Fusion, FusionSettings
from target_fusion.chart import Chart, polar, towards, wrapped
from target_fusion.nmea import sentence

CAMERA = {"yaw_deg": 0, "fov_deg": 60, "width_px": 640, "height_px": 512}
FOCAL_PX = 320 / tan(radians(30))


class Ship:
    """It holds its course. Its bearing and range are those from own ship's start."""

    def __init__(self, bearing_deg, range_m, course_deg=0, speed_m_s=0, mmsi=None, width_m=30):
        self.start, self.velocity = towards(radians(bearing_deg), range_m), towards(radians(course_deg), speed_m_s)
        self.mmsi, self.width_m = mmsi, width_m


class Bridge:
    def __init__(self, lat=52.0, lon=4.0, heading_deg=0, speed_m_s=0, **settings):
        self.fusion, self.chart = Fusion(FusionSettings.parse(settings, "test")), Chart(lat, lon)
        self.heading_deg, self.own, self.time_s = heading_deg, Ship(0, 0, heading_deg, speed_m_s), 0

    def place(self, ship, ago_s=0):
        state = [*(ship.start + (self.time_s - ago_s) * ship.velocity), *ship.velocity]
        lat, lon, *velocity = self.chart.places(np.array([state]))[0]
        course, speed = polar(np.array(velocity))
        return lat, lon, speed, degrees(course) % 360

    def seen(self, ship):
        """True bearing in degrees, and range."""
        bearing, range_m = polar(ship.start + self.time_s * (ship.velocity - self.own.velocity))
        return degrees(bearing) % 360, range_m

    def ais(self, ship, kind=1, ago_s=0):
        return instruments.ais_position(kind, ship.mmsi, START_S + self.time_s - ago_s, self.place(ship, ago_s))[0]

    def own_ais(self):
        return instruments.ais_position(1, 244000000, START_S + self.time_s, self.place(self.own), own=True)[0]

    def ttm(self, ship, number=1):
        return instruments.ttm(number, *self.seen(ship)[::-1], *self.place(ship)[2:])

    def box(self, ship, yaw_deg=0, height_m=0):
        bearing_deg, range_m = self.seen(ship)
        aside = wrapped(radians(bearing_deg - self.heading_deg - yaw_deg))
        left, right = (320 + FOCAL_PX * np.tan(aside + side * ship.width_m / 2 / range_m) for side in (-1, 1))
        keel = 256 + FOCAL_PX * height_m / range_m / np.cos(aside)
        return [left, keel - 0.3 * (right - left), right, keel]

    def give(self, *values, sensor="", frame_id=""):
        for value in values:
            self.fusion.take(value, START_S + self.time_s, sensor, frame_id)

    def second(self, *lines, boxes=None, gnss=True, gyro=True):
        """Give this second's input, and get its picture. `boxes` has each camera track's box."""
        self.give(*[instruments.rmc(START_S + self.time_s, *self.place(self.own))] * gnss)
        self.give(*[sentence(f"HEHDT,{self.heading_deg % 360:.2f},T")] * gyro, *lines)
        if boxes is not None:
            self.give(as_tracks(list(boxes), list(boxes.values())), frame_id="thermal")
        self.fusion.step(START_S + self.time_s)
        self.time_s += 1
        return self.fusion.picture()
