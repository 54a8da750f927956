"""`fuse`: the fusion on a recording, without ROS."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from math import ceil
from pathlib import Path

from keelwatch.config import read_settings
from perception_core.errors import InputError
from perception_core.files import replacing
from perception_core.progress import progress
from perception_core.sources import is_bag, is_live, recorded
from target_fusion import Fusion, FusionSettings, health
from target_fusion.fusion import CYCLE_S
from target_fusion.logs import read_log
from target_fusion.picture import Picture
from target_fusion.sensors import SET_BACK_S
from target_fusion.ttm import TtmWriter

Event = tuple[float, Callable[[], None]]  # a time, and what gives the fusion that moment's input
_CYCLES = round(1 / CYCLE_S)
_LONGEST_GAP_S = 600  # A longer one is not written out second by second.


def pictures(fusion: Fusion, events: Iterable[Event]) -> Iterator[Picture]:
    """One for each whole second. A cycle in between that has no news is left out."""
    due, news = None, False

    def run(until: int) -> Iterator[Picture]:
        nonlocal news
        assert due is not None
        for cycle in range(due, until):
            if news or cycle % _CYCLES == 0:
                fusion.step(cycle / _CYCLES)
                news = False
            if cycle % _CYCLES == 0:
                yield fusion.picture()

    for now_s, give in events:
        cycle = ceil(round(now_s * _CYCLES, 4))
        if due is None or not -SET_BACK_S * _CYCLES <= cycle - due <= _LONGEST_GAP_S * _CYCLES:
            yield from run(due + _CYCLES) if due is not None else ()
            fusion.step((cycle - 1) / _CYCLES)
            due = cycle
        elif cycle > due:
            yield from run(cycle)
            due = cycle
        give()
        news = True
    yield from run(due + _CYCLES) if due is not None else ()


def fuse(
    log: str, out: Path, plot: Path | None, ttm: Path | None, config: Path | None, model: str, topics: list[str]
) -> None:
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{plot}: a plot's name ends in .png, .svg or .pdf")
    if is_live(log):
        raise InputError(f"{log} is a live port, not a recording: use `keelwatch run vessel` with --nmea")
    path, settings = recorded(log), read_settings(FusionSettings, "fusion", config)
    unreadable: Counter[str] = Counter()
    if is_bag(path) or path.is_dir():
        from keelwatch.bag_inputs import BagInputs

        inputs = BagInputs(path, settings, topics, config, model)
        fusion, events, unreadable = inputs.fusion, inputs.events(), inputs.unreadable
    else:
        fusion, (lines, timed) = Fusion(settings), read_log(path)
        events = ((stamp_s, partial(fusion.take, line, stamp_s)) for stamp_s, line in lines)
        if not timed:
            print(f"{path} has no times, so all of it is taken as one moment", file=sys.stderr)
    troubles = _write(pictures(fusion, events), settings, out, plot, ttm)
    notes = [f"{count} {name.replace('_', ' ')}" for name, count in health.counts(fusion).items() if count]
    notes += [f"{count} messages on {cause}" for cause, count in unreadable.items()]
    for note in *notes, *health.askew(fusion), *(f"for {count} s, {text}" for text, count in troubles.most_common(10)):
        print(note, file=sys.stderr)


def _write(
    shown: Iterable[Picture], settings: FusionSettings, out: Path, plot: Path | None, ttm: Path | None
) -> Counter[str]:
    """Returns for how many seconds each sensor was in which trouble."""
    troubles: Counter[str] = Counter()
    with ExitStack() as cleanup:
        takers: list[Callable[[Picture], object]] = []
        lines = cleanup.enter_context(cleanup.enter_context(replacing(out)).open("w", encoding="utf-8"))
        if ttm:
            sentences, writer = (
                cleanup.enter_context(
                    cleanup.enter_context(replacing(ttm)).open("w", encoding="ascii", newline="\r\n")
                ),
                TtmWriter(settings),
            )
            takers.append(lambda picture: sentences.writelines(f"{line}\n" for line in writer(picture)))
        if plot:
            from target_fusion.plot import Encounter

            takers.append((encounter := Encounter()).add)
        count = most = 0
        for picture in progress(shown, f"seconds for {out}"):
            lines.write(picture.line())
            for take in takers:
                take(picture)
            count, most = count + 1, max(most, len(picture.targets))
            troubles.update(text.partition(" for ")[0] if ": silent" in text else text for text in picture.troubles())
    if plot:
        with replacing(plot) as file:
            encounter.save(file)
    print(f"{count} s in {out}, with up to {most} targets", file=sys.stderr)
    return troubles
