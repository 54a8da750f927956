"""The crack graph's nodes."""

import itertools
import os
import sqlite3
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from crack_tracking import report
from crack_tracking.evidence import Moment
from crack_tracking.findings import finding
from crack_tracking.inspection import Inspection, InspectionSettings
from crack_tracking.survey import Survey, survey_in
from crack_tracking.topics import FINDINGS, MASKS
from perception_core.errors import InputError
from perception_core.messages import seconds
from perception_core.settings import setting
from perception_ros import topics
from perception_ros.camera import CameraNode, CameraSettings
from perception_ros.member import LAUNCHED_VARIABLE
from perception_ros.node import PortNode
from perception_ros.parameters import NodeSettings
from perception_ros.silence import States


class CrackCameraSettings(CameraSettings):
    model: str = setting("cracks", "The model whose card gives the enhancement. It must be the detector's.")


class CrackCameraNode(CameraNode):
    settings_type = CrackCameraSettings


class InspectionNodeSettings(NodeSettings, InspectionSettings):
    out: str = setting("", "The survey's folder. One that exists is carried on. Empty makes survey-DATE-TIME.")


class InspectionNode(PortNode[InspectionNodeSettings]):
    """Detection is part of this node, because registration decides which frames are worth examining."""

    default_name, settings_type = "inspection", InspectionNodeSettings

    def connect(self) -> None:
        self._detections, self._masks = self.output(topics.DETECTIONS), self.output(MASKS)
        self._tracks, self._states = self.output(topics.TRACKS), States(self)
        self._findings = self.output(FINDINGS)
        self._survey: Survey | None = None
        self._opened = ExitStack()
        self.input(topics.COLOUR_IMAGE, self._step, on_unreadable=self._unreadable)
        self.input(topics.FRAME_FAULTS, self._unreadable, lead=False)
        if self.bus.live:
            self.create_service(Trigger, "write_report", self._write_report)

    def build(self) -> None:
        started = time.strftime("%Y%m%d-%H%M%S")
        place = self.get_namespace().rstrip("/").replace("/", "-")
        folder = Path(self.settings.out or f"survey{place}-{os.environ.get(LAUNCHED_VARIABLE, started)}")
        report.check_folder(folder := folder.expanduser())
        report.earlier_reviews(folder)
        self._inspection = Inspection(self.settings)
        self._survey = survey = self._opened.enter_context(survey_in(folder, self._inspection.method()))
        # From the clock, so that a restart repeats no ID. In seconds, because a spreadsheet keeps only 15 digits.
        self._inspection.open(survey, itertools.count(int(time.time()) * 10**4 + 1) if self.bus.live else None)
        self._inspection.cut()
        self._part, self._frames, self._zero_s = f"live {started} ({len(survey.parts) + 1})", 0, 0.0
        survey.enlist(self._part, "")
        self._newest_id = max((crack.id for crack in survey.atlas.findings()), default=0)

    def release(self) -> None:
        survey, self._survey = self._survey, None
        if survey:
            with self._opened:
                self._inspection.cut()
                survey.parts[self._part]["complete"] = self._frames > 0
                if not self._frames and survey.next_serial:
                    del survey.parts[self._part]
                report.write_report(survey)
                if self.bus.live:
                    print(f"Findings: {len(survey.atlas.findings())}. See {survey.folder / report.PAGE}", flush=True)

    def tune(self) -> None:
        self._inspection.set_threshold(self.settings.threshold)

    def _moment(self, survey: Survey, header: Header) -> Moment:
        stamp_s = seconds(header) or self.now_s()
        self._zero_s, self._frames = self._zero_s if self._frames else stamp_s, self._frames + 1
        return Moment(survey.next_serial, self._part, self._part, self._frames - 1, stamp_s, stamp_s - self._zero_s)

    def _step(self, header: Header, bgr: np.ndarray) -> None:
        survey = self._survey
        assert survey
        try:
            step = self._inspection.step(bgr, self._moment(survey, header))
            survey.save_if_due()
        except sqlite3.Error as error:  # The last save stands.
            self.active, self.finished, self._survey = False, True, None
            self.error = InputError(f"the survey in {survey.folder} can't be written: {error}")
            return
        if sighting := step.sighting:
            cracks = survey.atlas.findings()
            self._detections.publish(header, sighting.detections)
            if self._masks.listeners:
                self._masks.publish(header, sighting.mask())
            if self._findings.listeners:
                self._findings.publish(header, [finding(crack, survey.notes["mm_per_px"]) for crack in cracks])
            for number in (crack.id for crack in cracks if crack.id > self._newest_id):
                self.get_logger().info(f"crack {number} confirmed")
                self._newest_id = number
        self._tracks.publish(header, step.tracks)
        self._states.publish(header, step.tracks)
        self.monitor.fault = step.tracks.fault and f"the picture is unusable ({step.tracks.fault})"
        if step.tracks.fault:
            self.monitor.warn("picture", f"{self.monitor.fault}, so cracks may be missed")

    def _unreadable(self, header: Header, reason: str) -> None:
        assert self._survey
        self._states.publish(header, self._inspection.skip(self._moment(self._survey, header), f"unreadable: {reason}"))

    def _write_report(self, _: Any, response: Trigger.Response) -> Trigger.Response:
        try:
            if not self._survey:
                raise InputError("the node is not configured")
            report.write_report(self._survey)
            response.success, response.message = True, str(self._survey.folder.absolute() / report.PAGE)
        except (InputError, OSError, sqlite3.Error) as error:
            response.message = str(error)
        return response
