"""The training loop. An application passes in its network, its loss and its samples."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from perception_core.datasets import Labelled
from perception_core.settings import Settings, setting

Loss = Callable[[list[Tensor], list[Labelled]], Tensor]
Samples = Callable[[np.random.Generator], Iterator[Labelled]]


class Schedule(Settings):
    steps: int = setting(20000, "Number of batches.", ge=1)
    batch: int = setting(16, "Images in a batch.", ge=2)
    learning_rate: float = setting(2.5e-3, "AdamW's peak rate, reached after a warm-up and left along a cosine.", gt=0)
    weight_decay: float = setting(0.03, "AdamW's decay of the convolutions' weights.", ge=0)
    seed: int = setting(0, "Seed of the samples.", ge=0)
    fast: bool = setting(True, "Compile the network and compute in bfloat16. Needs a C++ compiler.")
    save_every: int = setting(250, "Steps between checkpoints.", ge=1)


class _Float32Conv(nn.Conv2d):
    """On a CPU, the bfloat16 gradient of a strided or 5x5 depthwise convolution is up to 30 times slower."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


def train(network: nn.Module, loss: Loss, samples: Samples, schedule: Schedule, checkpoint: Path) -> nn.Module:
    """Train on from `checkpoint` if it exists. Returns the network with its weights averaged over the last steps."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    decay = 1 - min(0.5, 40 / schedule.steps)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    parts: dict[str, Any] = {"network": network, "averaged": averaged, "optimiser": optimiser}

    start = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        start = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1 and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
            layer.__class__ = _Float32Conv
    forward = torch.compile(network) if schedule.fast else network
    stream = samples(np.random.default_rng([schedule.seed, start]))
    losses = []
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as progress:
        task = progress.add_task("training", total=schedule.steps, completed=start)
        for step in range(start + 1, schedule.steps + 1):
            for group in optimiser.param_groups:
                group["lr"] = schedule.learning_rate * _rate(step / schedule.steps)
            batch = [next(stream) for _ in range(schedule.batch)]
            frames = torch.from_numpy(np.stack([sample.pixels for sample in batch])[:, None]).to(device)
            with torch.autocast(device.type, torch.bfloat16, enabled=schedule.fast):
                outputs = forward(frames)
            value = loss([output.float() for output in outputs], batch)
            optimiser.zero_grad()
            value.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
            optimiser.step()
            averaged.update_parameters(network)
            losses.append(value.item())
            progress.advance(task)
            if step % schedule.save_every == 0 or step == schedule.steps:
                _save({name: part.state_dict() for name, part in parts.items()} | {"step": step}, checkpoint)
                progress.console.log(f"step {step}: loss {np.mean(losses):.3f}")
                losses.clear()
    return averaged.module.cpu().eval()


def _rate(done: float) -> float:
    return min(1.0, done / 0.015) * (0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2)


def _save(state: dict, path: Path) -> None:
    """A kill while saving leaves the previous checkpoint whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    torch.save(state, draft)
    draft.replace(path)
