"""Shares each batch among processes with one thread each.

Threads gain little on a small network, and leave cores idle while the samples are made.
On two cores, processes are a fifth faster.
"""

import os
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing import resource_tracker
from typing import Any

import torch
from torch import Tensor, distributed


@contextmanager
def helpers(count: int, work: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Run `work(rank, *arguments)` in `count` more processes. The caller is rank 0."""
    if not count:
        yield
        return
    threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        # The helpers inherit the blocked signals: on a stop, rank 0 saves first and then ends them.
        resource_tracker.ensure_running()  # or its start would unblock them
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            others = torch.multiprocessing.spawn(_help, (count, folder, work, arguments), count, join=False)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            _join(0, count, folder)
            yield
        finally:
            for process in others.processes:
                process.kill()
                process.join()
            if distributed.is_initialized():
                distributed.destroy_process_group()
            torch.set_num_threads(threads)


def _help(index: int, count: int, folder: str, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    _join(index + 1, count, folder)
    work(index + 1, *arguments)


def _join(rank: int, count: int, folder: str) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    distributed.init_process_group(
        "gloo", f"file://{folder}/meeting", timedelta(minutes=10), rank=rank, world_size=count + 1
    )


def average(gradients: Iterable[Tensor]) -> None:
    """Replace each process's gradients by the mean of all."""
    if distributed.is_initialized():
        gradients = list(gradients)
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / distributed.get_world_size()
        distributed.all_reduce(flat)
        for gradient, part in zip(gradients, flat.split([gradient.numel() for gradient in gradients]), strict=True):
            gradient.copy_(part.view(gradient.shape))
