"""The truth of a bag: its own `truth/` topics, or a MOTChallenge file."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from keelwatch import bag_types
from keelwatch.replay.journal import TARGETS, TRACKS, Entry, Journal, Thing, kind_of, things_of
from perception_core import boxes
from perception_core.errors import InputError
from perception_core.messages import seconds, tracks_of
from perception_core.mot import read_tables
from perception_core.sources.bag import Bag
from target_fusion.messages import picture_of

Pairs = Callable[[], Iterator[tuple[Entry, Entry]]]
# By our topic: the truth's name beside it, its decoder, and how far apart two stamps of one moment may be.
_IN_BAG: dict[str, tuple[str, Callable, float]] = {
    TRACKS: ("truth/boxes", tracks_of, 1e-3),
    TARGETS: ("truth/targets", picture_of, 0.25),
}


def truths(path: Path, file: Path | None, journal: Journal, namespace: str) -> dict[str, Pairs]:
    """For each topic that has a truth, what pairs it with the run's entries."""
    bag = Bag(path)
    stored = {name.strip("/"): name for name in bag.topics}
    bag.close()
    found: dict[str, Pairs] = {}
    for topic in (each for each in journal.topics if kind_of(each) in _IN_BAG):
        name = topic.removesuffix(kind_of(topic)) + _IN_BAG[kind_of(topic)][0]
        if there := stored.get(f"{namespace}/{name}".strip("/")) or stored.get(name):
            found[topic] = partial(_from_bag, path, there, topic, journal)
    if file:
        cameras = [topic for topic in journal.topics if kind_of(topic) == TRACKS]
        if len(cameras) != 1:
            raise InputError(f"{file} is the truth of one camera, and the graph has {len(cameras)}")
        found[cameras[0]] = partial(_from_file, file, cameras[0], journal)
    if not found:
        raise InputError(f"{path} has neither truth/boxes nor truth/targets. Give a MOTChallenge file with --truth")
    return found


def _from_bag(path: Path, name: str, topic: str, journal: Journal) -> Iterator[tuple[Entry, Entry]]:
    bag, (_, decode, near_s) = Bag(path, bag_types.types), _IN_BAG[kind_of(topic)]
    messages = (bag.message(name, data) for _, _, data in bag.serialised([name]))
    true = (
        Entry.model_validate(
            {"topic": topic, "frame": 0, "stamp": seconds(each.header), "objects": things_of(decode(each))[0]}
        )
        for each in messages
    )
    count = 0
    for count, pair in enumerate(_by_stamp(true, journal.entries(topic), near_s), 1):  # noqa: B007
        yield pair
    if not count:
        raise InputError(f"{path}: no stamp on {name} is that of a message on {topic}")


def _by_stamp(true: Iterable[Entry], got: Iterator[Entry], near_s: float) -> Iterator[tuple[Entry, Entry]]:
    """The truth may cover only some of the frames."""
    entry = next(got, None)
    for truth in true:
        while entry and entry.stamp < truth.stamp - near_s:
            entry = next(got, None)
        if entry and entry.stamp <= truth.stamp + near_s:
            yield truth, entry
            entry = next(got, None)


def _from_file(file: Path, topic: str, journal: Journal) -> Iterator[tuple[Entry, Entry]]:
    """A row whose seventh column is 0 is left out, as in MOTChallenge."""
    tables = read_tables(file)
    if not tables:
        raise InputError(f"{file} has no boxes")
    for entry in journal.entries(topic):
        things = []
        if (table := tables.pop(entry.frame, None)) is not None:
            xyxy, ids = boxes.from_xywh((table := table[table[:, 4] != 0])[:, :4]), table[:, 5]
            if not boxes.well_formed(xyxy).all() or not (ids >= 0).all() or len(set(ids)) < len(ids):
                raise InputError(f"{file}: in frame {entry.frame + 1}, each box needs an area and an ID of its own")
            things = [Thing(id=int(number), box=box) for number, box in zip(ids, xyxy.tolist(), strict=True)]
        yield entry.model_copy(update={"objects": things}), entry
    if tables:
        raise InputError(f"{file} has boxes up to frame {max(tables) + 1}, which the bag doesn't reach")
