import pytest

from tongue_core.networks import openvino_runtime, runtimes
from tongue_core.runtime.processes import FEW_PASSES_VARIABLE


def use_runtime(monkeypatch, runtime):
    if runtime is not runtimes.Runtime.OPENVINO:
        monkeypatch.setenv(openvino_runtime.RUNTIME_VARIABLE, "tensorflow")
    elif not openvino_runtime.is_used():
        pytest.skip("OpenVINO is not used on this computer.")
    if runtime is runtimes.Runtime.NUMPY:
        monkeypatch.setenv(FEW_PASSES_VARIABLE, "1")
    assert runtimes.current() is runtime
