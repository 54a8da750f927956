"""From a trained network to a model folder."""

import hashlib
from pathlib import Path

import onnx
import torch
from safetensors.torch import save
from torch import nn

from perception_core.model import ONNX, WEIGHTS, Card, Model


def export(network: nn.Module, card: Card, folder: Path) -> Model:
    """Write the ONNX file, which takes any frame size, the weights, and the card with the file's checksum."""
    network = network.cpu().eval()
    example = torch.zeros(1, 1, *card.usual_shape, dtype=torch.uint8)
    sides = {
        axis: card.input.multiple_px * torch.export.Dim(name, max=4096) for axis, name in ((2, "rows"), (3, "columns"))
    }
    program = torch.onnx.export(
        network, (example,), dynamic_shapes=(sides,), input_names=["frame"], opset_version=18, verbose=False
    )
    assert program is not None
    graph = program.model_proto
    for entry in (graph.graph, *graph.graph.node, *graph.graph.value_info):
        del entry.metadata_props[:]  # stack traces, with the paths of the machine that exported
    onnx.checker.check_model(graph)
    data = graph.SerializeToString()

    folder.mkdir(parents=True, exist_ok=True)
    (folder / ONNX).write_bytes(data)
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in network.state_dict().items()}))
    model = Model(folder, card.model_copy(update={"onnx_sha256": hashlib.sha256(data).hexdigest()}))
    model.save_card()
    return model
