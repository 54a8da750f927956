"""Runs a model's ONNX file on OpenVINO or ONNX Runtime."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from weakref import WeakValueDictionary

import cv2
import numpy as np

from perception_core.errors import InputError
from perception_core.model import ONNX, Model
from perception_core.settings import Settings, setting

_STEADY_FRAMES = 10
_PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}
_Infer = Callable[[np.ndarray], Sequence[np.ndarray]]


class RuntimeSettings(Settings):
    backend: Literal["openvino", "onnxruntime"] = setting("openvino", "The library that runs the network on the CPU.")
    device: Literal["cpu", "cuda", "tensorrt"] = setting(
        "cpu", "A GPU takes ONNX Runtime's GPU build, whatever the `backend`. It is an error if that can't use it."
    )
    threads: int = setting(0, "Threads for the network; 0 lets the back end choose.", ge=0, le=256)
    bf16: bool = setting(
        True, "Let OpenVINO use 16-bit floats where the CPU has them. Faster; scores move by about 0.01."
    )


class Runtime:
    """A network that takes uint8 frames of any size. It serves one thread at a time."""

    def __init__(self, model: Model, settings: RuntimeSettings) -> None:
        self._multiple = model.card.input.multiple_px
        onnx, backend = model.onnx(), settings.backend if settings.device == "cpu" else "onnxruntime"
        try:
            self._infer: _Infer = (_OpenVino if backend == "openvino" else _onnxruntime)(onnx, settings)
            # The first call is slow, so no real frame makes it.
            self.output_shapes = [output.shape for output in self(np.zeros(model.card.usual_shape, np.uint8))]
        except ImportError as error:
            wheel = backend + "-gpu" * (settings.device != "cpu")
            raise InputError(f"the {backend} back end is missing: pip install {wheel} ({error})") from None
        except Exception as error:  # Neither library has a base class for its errors.
            raise InputError(f"{backend} can't run {model.folder / ONNX}: {error}") from None

    def __call__(self, frame: np.ndarray) -> Sequence[np.ndarray]:
        """The outputs, valid until the next call. The frame is padded below and on the right, never scaled."""
        below, right = (-side % self._multiple for side in frame.shape[:2])
        if below or right:
            frame = cv2.copyMakeBorder(frame, 0, below, 0, right, cv2.BORDER_REPLICATE)
        return self._infer(np.require(frame, requirements=["C", "WRITEABLE"])[None, None])


@dataclass
class _Compiled:
    network: Any


# The cameras of one process share a network, and so its threads and its place in the CPU's cache.
_COMPILED: "WeakValueDictionary[tuple, _Compiled]" = WeakValueDictionary()


class _OpenVino:
    """Compiled for one frame size it is a sixth faster, with the same results, but compiling takes 50 frames' time.

    So the first size, and any that persists, get a network of their own. The rest share one that takes any size.
    """

    def __init__(self, onnx: bytes, settings: RuntimeSettings) -> None:
        os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or the import reports home
        import openvino

        self._core, self._onnx = openvino.Core(), onnx
        self._held: dict[bool, _Compiled] = {}
        self._config = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": settings.threads,
            "ENABLE_CPU_PINNING": False,  # Pinned threads would fight the other nodes' threads for the same cores.
            **({} if settings.bf16 else {"INFERENCE_PRECISION_HINT": "f32"}),
        }
        self._recent: deque[tuple[int, ...]] = deque(maxlen=_STEADY_FRAMES)
        self._fixed_shape: tuple[int, ...] = ()

    def __call__(self, batch: np.ndarray) -> Sequence[np.ndarray]:
        self._recent.append(batch.shape)
        if batch.shape != self._fixed_shape and len(set(self._recent)) == 1:
            self._fixed, self._fixed_shape = self._compile(batch.shape), batch.shape
        request = self._fixed if batch.shape == self._fixed_shape else self._any_size
        return request.infer(batch, share_inputs=True, share_outputs=True).to_tuple()

    @cached_property
    def _any_size(self) -> Any:
        return self._compile(None)

    def _compile(self, shape: tuple[int, ...] | None) -> Any:
        key = self._onnx, shape, *self._config.values()
        if not (compiled := _COMPILED.get(key)):
            network = self._core.read_model(self._onnx)
            if shape:
                network.reshape(list(shape))
            compiled = _COMPILED[key] = _Compiled(self._core.compile_model(network, "CPU", self._config))
        self._held[bool(shape)] = compiled
        return compiled.network.create_infer_request()


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "keelwatch", name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _onnxruntime(onnx: bytes, settings: RuntimeSettings) -> _Infer:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it burns a core between frames
    wanted, offered = _PROVIDERS[settings.device], onnxruntime.get_available_providers()
    if wanted[0] not in offered:
        raise InputError(f"device is {settings.device}, but this build has only {', '.join(offered)}")
    # Building an engine takes minutes, which a respawned node doesn't have.
    engines = (
        {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(cache_folder("tensorrt"))}
        if settings.device == "tensorrt"
        else {}
    )
    providers = [(wanted[0], engines), *wanted[1:]]
    session = onnxruntime.InferenceSession(onnx, options, providers=providers, enable_fallback=False)
    # Where a driver or a library is missing, it goes on with the next provider.
    if (used := session.get_providers()[0]) != wanted[0]:
        raise InputError(f"device is {settings.device}, but {wanted[0]} did not start, and {used} would run instead")
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: batch})
