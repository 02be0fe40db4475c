"""OpenVINO, which runs frozen networks on x86 CPUs, in bfloat16 if they have it.

Only this module imports it.
"""

import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

from tongue_core.domain.arrays import Array
from tongue_core.runtime.threads import one_at_a_time

PRECISION_VARIABLE = "TONGUEMAP_PRECISION"
RUNTIME_VARIABLE = "TONGUEMAP_RUNTIME"


def is_used() -> bool:
    return os.environ.get(RUNTIME_VARIABLE) != "tensorflow" and _is_installed()


def uses_bfloat16() -> bool:
    return is_used() and os.environ.get(PRECISION_VARIABLE) != "float32" and _cpu_has_bfloat16()


def operations() -> ModuleType:
    """The functions that build a graph."""
    return _openvino().opset13


def compile_graph(source: Any, results: list[Any], *, bfloat16: bool) -> Callable[[Array], Sequence[Array]]:
    """Compile the graph from the parameter `source` to the nodes `results`."""
    openvino = _openvino()
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }
    compiled = openvino.Core().compile_model(openvino.Model(results, [source]), "CPU", settings)
    return one_at_a_time(lambda batch: compiled(batch).to_tuple())


@cache
def _is_installed() -> bool:
    return importlib.util.find_spec("openvino") is not None


@cache
def _cpu_has_bfloat16() -> bool:
    return "BF16" in _openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _openvino() -> Any:
    # Importing OpenVINO loads its converter, which reports usage. None makes these imports fail.
    for reporter in ("openvino_telemetry", "openvino.tools.ovc"):
        sys.modules[reporter] = None  # type: ignore[assignment]
    import openvino

    return openvino
