"""The training loop. An application passes in its network, its loss and its samples."""

import copy
import math
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from perception_core.datasets import Labelled
from perception_core.errors import InputError
from perception_core.program import stop_signal
from perception_core.progress import progress
from perception_core.settings import Settings, setting
from perception_training import cores

Loss = Callable[[list[Tensor], list[Labelled]], Tensor]
Samples = Callable[[np.random.Generator], Iterator[Labelled]]
CHECKPOINT, CHECKPOINT_VERSION = "checkpoint.pt", 1
# Batch normalisation needs this many images in each process.
_MIN_SHARE = 8


class Schedule(Settings):
    steps: int = setting(20000, "Number of batches.", ge=1)
    batch: int = setting(16, "Images in a batch.", ge=2)
    optimiser: Literal["adamw", "sgd"] = setting("adamw", "SGD has Nesterov's momentum.")
    learning_rate: float = setting(2.5e-3, "The peak rate, reached after a warm-up and left along a cosine.", gt=0)
    momentum: float = setting(0.9, "For AdamW, its first beta.", gt=0, lt=1)
    weight_decay: float = setting(0.03, "Decay of the convolutions' weights.", ge=0)
    seed: int = setting(0, "Seed of the samples.", ge=0)
    fast: bool = setting(True, "Compile the network, and use bfloat16 where it is native. Needs a C++ compiler.")
    save_every: int = setting(250, "Steps between checkpoints.", ge=1)


class _Float32Conv(nn.Conv2d):
    """On a CPU, the bfloat16 gradient of a strided or 5x5 depthwise convolution is up to 30 times slower."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


def train(
    network: nn.Module, loss: Loss, samples: Samples, schedule: Schedule, folder: Path, about: dict[str, Any]
) -> None:
    """Train on from the folder's checkpoint, if it has one, and leave the network with the result.

    `about` says what is being trained. It is kept in the checkpoint, which resumes only for the same.
    """
    if (folder / CHECKPOINT).exists() and read_checkpoint(folder)["about"] != about:
        raise InputError(f"{folder} holds a run with other data or settings. Name a new folder")
    ranks = 1 if torch.cuda.is_available() else max(1, min(len(os.sched_getaffinity(0)), schedule.batch // _MIN_SHARE))
    job = ranks, network, loss, samples, schedule, folder, about
    with cores.helpers(ranks - 1, _work, *job):
        _work(0, *job)
    load_result(network, read_checkpoint(folder))


def read_checkpoint(folder: Path) -> dict[str, Any]:
    try:
        saved = torch.load(folder / CHECKPOINT, map_location="cpu")
    except Exception:  # Each layer of the unpickler has errors of its own.
        raise InputError(f"{folder / CHECKPOINT} is damaged, or no checkpoint") from None
    if not isinstance(saved, dict) or saved.get("version") != CHECKPOINT_VERSION:
        raise InputError(f"{folder / CHECKPOINT} is not a checkpoint of format version {CHECKPOINT_VERSION}")
    return saved


def load_result(network: nn.Module, saved: dict[str, Any]) -> None:
    """Give the network its weights averaged over the last steps."""
    weights = saved["averaged"].items()
    network.eval().load_state_dict({name.removeprefix("module."): value for name, value in weights if "." in name})


def _work(
    rank: int,
    ranks: int,
    network: nn.Module,
    loss: Loss,
    samples: Samples,
    schedule: Schedule,
    folder: Path,
    about: dict[str, Any],
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = copy.deepcopy(network)  # The processes were given one network in shared memory.
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    decay = 1 - min(0.5, 40 / schedule.steps)
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    optimiser = _optimiser(network, schedule)
    parts: dict[str, Any] = {"network": network, "averaged": averaged, "optimiser": optimiser}

    start = 0
    if (folder / CHECKPOINT).exists():
        saved = read_checkpoint(folder)
        start = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    forward, bf16 = _prepare(network, device, schedule.fast)
    stream = samples(np.random.default_rng([schedule.seed, start, rank]))
    steps, losses = range(start + 1, schedule.steps + 1), []
    for step in steps if rank else progress(steps, f"training on {device.type}"):
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * _rate(step / schedule.steps)
        batch = [next(stream) for _ in range(rank, schedule.batch, ranks)]
        frames = torch.from_numpy(np.stack([sample.pixels for sample in batch])[:, None]).to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            outputs = forward(frames)
        value = loss([output.float() for output in outputs], batch)
        optimiser.zero_grad()
        value.backward()
        cores.average(weights.grad for weights in network.parameters() if weights.grad is not None)
        if not nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True).isfinite():
            raise InputError(f"training diverged at step {step}. Lower the recipe's learning_rate")
        optimiser.step()
        averaged.update_parameters(network)
        losses.append(value.item())
        if not rank and (step % schedule.save_every == 0 or step == schedule.steps or stop_signal()):
            state = {name: part.state_dict() for name, part in parts.items()}
            _save(state | {"version": CHECKPOINT_VERSION, "about": about, "step": step}, folder / CHECKPOINT)
            print(f"step {step} of {schedule.steps}: loss {np.mean(losses):.3f}", file=sys.stderr)
            losses.clear()


def _optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=schedule.momentum, nesterov=True)
    return torch.optim.AdamW(groups, betas=(schedule.momentum, 0.999), fused=True)


def _prepare(network: nn.Module, device: torch.device, fast: bool) -> tuple[Callable[[Tensor], list[Tensor]], bool]:
    """What to call, and whether in bfloat16, which is many times slower where it is emulated."""
    if device.type == "cuda":
        bf16 = fast and torch.cuda.is_bf16_supported(including_emulation=False)
    elif bf16 := fast and torch.cpu._is_avx512_bf16_supported():
        for layer in network.modules():
            if type(layer) is nn.Conv2d and layer.groups > 1 and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
                layer.__class__ = _Float32Conv
    return torch.compile(network) if fast else network, bf16


def _rate(done: float) -> float:
    return min(1.0, done / 0.015) * (0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2)


def _save(state: dict, path: Path) -> None:
    """A kill while saving leaves the previous checkpoint whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    torch.save(state, draft)
    draft.replace(path)
