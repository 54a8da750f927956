"""The commands that the manual shows, and its links."""

import re
import shlex
import shutil
import socket

import pytest
from typer.main import get_command

from keelwatch.cli import app
from keelwatch.graphs import lay_out
from keelwatch.voyage import Voyage, instruments
from media import eight_bits, write_video
from processes import KEELWATCH, ROOT, keelwatch
from surfaces import two_cracks, write_clip

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
LAUNCH_ONLY = ("processes", "respawn", "use_sim_time", "autostart")


def shown(page, start):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = [
        shlex.split(line.replace(".venv/bin/", ""), comments=True) for block in blocks for line in block.splitlines()
    ]
    return [words[len(start) :] for words in lines if words[: len(start)] == start]


def commands(command, path=()):
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*path, name)) if hasattr(each, "commands") else [((*path, name), each)]


@pytest.fixture(scope="module")
def files(tmp_path_factory, shots):
    """What the manual takes a user to have."""
    folder = tmp_path_factory.mktemp("user")
    write_video(folder / "night.mp4", [eight_bits(shot.pixels, shots[0].pixels) for shot in shots[:45]])
    write_clip(folder / "tank3.mp4", list(two_cracks())[:30])
    for index, name in enumerate(["tank3_a", "tank3_b", "tank4"]):
        write_clip(folder / f"{name}.mp4", list(two_cracks())[index : 20 + index])
    (folder / "voyage.nmea").write_text("\n".join(line for _, line in instruments.nmea(Voyage(1, 20))))
    shutil.copy(ROOT / "config/vessel.yaml", folder / "my.yaml")
    keelwatch("simulate", "--out", folder / "harbour", "--seconds", 4, check=True)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if shown(page, ["keelwatch"])], ids=lambda page: page.stem)
def test_a_pages_commands_run_in_their_order(page, files, tmp_path, processes, probe, namespace):
    """A graph reads the file in its camera's place, or waits for a driver. The training tests cover `train`."""
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        stand_ins = {
            r"/dev/video\d|rtsp://\S+": "night.mp4",
            r"/dev/tty\S+|udp://\S+": f"udp://:{free.getsockname()[1]}",
        }
    stand_ins |= {"~/Downloads": "tank3", "other_frames": "frames", "__ns:=": f"__ns:={namespace}"}
    for words in shown(page, ["keelwatch"]):
        for old, new in stand_ins.items():
            words = [re.sub(old, new, word) for word in words]
        if words[0] == "train":
            get_command(app).commands["train"].make_context("train", words[1:])
            stand_ins[words[-1]] = "cracks" if "cracks" in words else "ships"
        elif words[0] == "run":
            place = [] if "__ns" in "".join(words) else ["--namespace", namespace]
            graph = processes.start([KEELWATCH, *words[:2], *place, *words[2:]])
            probe.wait(lambda g=graph: g.poll() is not None or running(probe, namespace), "the graph", 30)
            probe.spin(0.5)
            assert graph.stop() == 0, words
            probe.wait(lambda: not running(probe, namespace), "the graph to end", 30)
        else:
            own = ["--namespace", namespace, "--seconds", 0.1] if words[0] == "doctor" else []
            result = keelwatch(*words, *own, cwd=tmp_path)
            assert result.returncode == 0, (words, result.stdout, result.stderr)


def running(probe, namespace):
    return any(
        place.startswith(namespace) and name != "probe" for name, place in probe.node.get_node_names_and_namespaces()
    )


def test_each_launch_command_names_a_launch_file_and_its_arguments():
    launches = [words for page in PAGES for words in shown(page, ["ros2", "launch", "keelwatch"])]
    assert launches
    for file, *arguments in launches:
        given = dict(each.split(":=") for each in arguments if not each.startswith(LAUNCH_ONLY))
        assert (ROOT / "launch" / file).exists()
        assert lay_out(file.removesuffix(".launch.py"), given)


def test_each_commands_help_has_an_example_of_it():
    for path, command in commands(get_command(app)):
        assert f"Example: keelwatch {' '.join(path)}" in command.help


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                file,
                anchor,
            )
