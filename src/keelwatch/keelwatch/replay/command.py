"""`keelwatch replay`: play the bag, then keep or judge what came out."""

import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from keelwatch.graphs import arguments_of
from keelwatch.replay import checks
from keelwatch.replay.journal import FINDINGS, TARGETS, TRACKS, Journal, JournalWriter, kind_of
from keelwatch.replay.player import player_for
from keelwatch.replay.recorder import recording
from keelwatch.replay.truth import truths
from perception_core.errors import InputError
from perception_core.files import replacing
from perception_core.messages import seconds
from perception_core.sources import recorded

_PRINTED = 20


@dataclass(frozen=True)
class Replay:
    bag: str
    graph: str | None
    given: Mapping[str, str]  # the graph's arguments
    choices: Sequence[str]  # of topics
    ros_args: Sequence[str]
    record: Path | None
    update: Path | None
    expect: Path | None
    tolerance_s: float
    truth: Path | None
    floors: checks.Floors
    report: Path

    def __call__(self) -> bool:
        """Whether it passed."""
        try:
            with tempfile.TemporaryDirectory() as scratch:
                return self._run(recorded(self.bag), Path(scratch))
        except (InputError, OSError) as error:
            if self.expect or self._by_truth:
                from keelwatch.replay.report import write_error

                write_error(self.report, Path(self.bag), str(error))
            raise

    @property
    def _by_truth(self) -> bool:
        return bool(self.truth) or self.floors != checks.Floors()

    def _run(self, path: Path, scratch: Path) -> bool:
        baseline = Journal.open(self.expect) if self.expect else None
        earlier = self._earlier()
        known = baseline or earlier
        graph = self.graph or (known.graph if known else "ships")
        if baseline and baseline.graph != graph:
            raise InputError(f"{baseline.path} is of the {baseline.graph} graph, not of {graph}")
        if self.record and self.record.exists():
            raise InputError(f"{self.record} exists already, and is left as it is")
        run, videos, namespace = self._play(path, graph, scratch)

        results = [*checks.against_baseline(baseline, run, self.tolerance_s)] if baseline else []
        for topic, pairs in truths(path, self.truth, run, namespace).items() if self._by_truth else ():
            results += checks.against_truth(topic, pairs, self.floors)
        passed = all(check.passed for check in results)
        if results:
            from keelwatch.replay.report import PAGE, write_report

            write_report(self.report, path, results, videos, colour=graph == "cracks")
            for check in results:
                print("passed" if check.passed else "FAILED", check)
                for difference in check.differences[:_PRINTED]:
                    print(f"  {difference}")
            print(f"See {self.report / PAGE}")
        if self.update and passed:
            with replacing(self.update, keep_partial=False) as file:
                shutil.copyfile(run.path, file)
            print(f"The baseline is in {self.update}")
        elif self.update:
            print(f"{self.update} is not updated, since a check failed")
        return passed

    def _earlier(self) -> Journal | None:
        """Only a baseline is ever replaced by one."""
        if not self.update or not self.update.is_file() or not self.update.stat().st_size:
            return None
        try:
            return Journal.open(self.update)
        except InputError as error:
            raise InputError(f"{error}. It is left as it is") from None

    def _play(self, path: Path, graph: str, scratch: Path) -> tuple[Journal, dict[str, str], str]:
        """Returns what came out, the bag's video for each topic of tracks, and the namespace."""
        given = dict(self.given)
        if "out" in arguments_of(graph):  # Never the config's, which may be a real survey.
            given["out"] = str(scratch / "survey")
        with ExitStack() as stack:
            portable = bool(self.update or self.expect)
            player = stack.enter_context(player_for(path, graph, given, self.choices, self.ros_args, portable))
            names = {name: name.removeprefix(f"{player.namespace}/") for name in sorted(player.outputs)}
            judged = {name: short for name, short in names.items() if kind_of(name) in (TRACKS, TARGETS, FINDINGS)}
            file = stack.enter_context((scratch / "run.jsonl").open("w", encoding="utf-8"))
            writer = JournalWriter(file, graph, list(judged.values()))
            for name, short in judged.items():
                player.tap(name, partial(_note, writer, short))
            if self.record:
                stack.enter_context(recording(player, self.record))
            player.play()
            writer.finish()
        for topic, count in player.fed.items():
            print(f"{count} messages of {topic} went to {player.routes[topic]}", file=sys.stderr)
        frames = sum(count for topic, count in writer.counts.items() if kind_of(topic) == TRACKS)
        if writer.unreadable == frames > 0:
            raise InputError(f"{path}: none of the {frames} frames could be read. `keelwatch detect` gives the cause")
        if writer.unreadable:
            print(f"{writer.unreadable} of {frames} frames were unreadable", file=sys.stderr)
        videos = {
            short: topic
            for name, short in judged.items()
            for topic, fed in player.routes.items()
            if fed.removesuffix("/compressed") == name.removesuffix(TRACKS) + "image_raw"
        }
        return Journal.open(scratch / "run.jsonl"), videos, player.namespace


def _note(writer: JournalWriter, topic: str, header: Any, value: Any) -> None:
    writer.add(topic, seconds(header), value)
