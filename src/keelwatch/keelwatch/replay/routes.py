"""Which of a bag's topics goes to which input of a graph."""

from collections.abc import Mapping, Sequence

from perception_core.errors import InputError
from perception_core.sources.bag import IMAGE_TYPES, Bag

# What our own graphs publish is in a recording too, with the same types as their inputs.
_OURS = {"nmea_out", "overlay", "crack_masks", "detections", "candidates", "truth"}
_TRACKS = ("perception_msgs/msg/TrackArray", "vision_msgs/msg/Detection2DArray")
# Any number of topics of these types may feed one input.
_MERGED = ("nmea_msgs/msg/Sentence", "sensor_msgs/msg/NavSatFix")


def offered(bag: Bag, kinds: Sequence[str]) -> list[str]:
    found = sorted(name for name, stored in bag.topics.items() if stored.msgtype in kinds and stored.msgcount)
    raw = {_full(name).removesuffix("/compressed").removesuffix("_raw") for name in found if "image_raw" in name}
    return [name for name in found if not _OURS & set(name.split("/")) and _full(name) not in raw]


def route(bag: Bag, inputs: Mapping[str, str], choices: Sequence[str], namespace: str) -> dict[str, str]:
    """The input for each topic that has one. `inputs` gives the type of each, by its full name.

    A topic goes where `choices` sends it, else to the input of its own name, else to the only free one of its type.
    """
    routes = _chosen(bag, inputs, choices, namespace)
    for topic in sorted(bag.topics, key=len):  # so a raw image comes before its compressed twin
        name = _full(topic)
        if inputs.get(name) == bag.topics[topic].msgtype and bag.topics[topic].msgcount and _free(name, routes):
            routes.setdefault(topic, name)
    # Where the graph makes tracks of its own, those in the bag are an earlier run's.
    unguessed = {*IMAGE_TYPES, *(_TRACKS if IMAGE_TYPES[1] in inputs.values() else ())}
    for kinds in IMAGE_TYPES, *([kind] for kind in sorted({*inputs.values()} - unguessed)):
        free = [name for name in inputs if inputs[name] in kinds and _free(name, routes)]
        spare = [topic for topic in offered(bag, kinds) if topic not in routes]
        spare = [topic for topic in spare if not {_twin(topic)} & {*spare, *routes} - {topic}]
        if kinds[0] == "tf2_msgs/msg/TFMessage":
            routes |= {topic: name for name in free for topic in spare if _last(topic) == _last(name)}
        elif free and spare:
            named = [topic for topic in spare if _last(_twin(topic)) in {_last(name) for name in free}]
            routes |= _guessed(bag, inputs, free, spare if kinds[0] in _MERGED else named or spare)
    return routes


def _guessed(bag: Bag, inputs: Mapping[str, str], free: list[str], spare: list[str]) -> dict[str, str]:
    if len({_twin(name) for name in free}) > 1 or (len(spare) > 1 and inputs[free[0]] not in _MERGED):
        raise InputError(
            f"{bag.path}: say which of {', '.join(spare)} to take, as in --topic {free[0].lstrip('/')}:={spare[0]}"
        )
    return {topic: name for topic in spare for name in free if inputs[name] == bag.topics[topic].msgtype}


def _chosen(bag: Bag, inputs: Mapping[str, str], choices: Sequence[str], namespace: str) -> dict[str, str]:
    routes, stored = {}, {_full(topic): topic for topic in bag.topics}
    for choice in choices:
        ours, _, theirs = choice.rpartition(":=")
        if (topic := stored.get(_full(theirs))) is None:
            raise InputError(f"{bag.path} has no topic {theirs}. It has: {', '.join(bag.topics) or 'none'}")
        kind, meant = bag.topics[topic].msgtype, {_full(ours), _full(f"{namespace}/{ours}")}
        fits = [name for name in inputs if inputs[name] == kind and (not ours or meant & {name, _twin(name)})]
        fits = [name for name in fits if name == _full(topic)] or fits
        if len(fits) != 1:
            raise InputError(
                f"{topic} is a {kind}, and fits {len(fits) or 'none'} of the graph's inputs. "
                f"Write --topic INPUT:={topic} with one of {', '.join(inputs)}"
            )
        routes[topic] = fits[0]
    return routes


def _free(name: str, routes: Mapping[str, str]) -> bool:
    return _twin(name) not in map(_twin, routes.values())


def _twin(name: str) -> str:
    return name.removesuffix("/compressed")


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _full(name: str) -> str:
    return "/" + name.strip().strip("/")
