"""Loads an ONNX graph for running."""

import os
from pathlib import Path

from tolva.errors import SetupError

# Its official builds keep a device identifier and report to their maker, unless this is set before
# they load. `disable_telemetry_events()` comes too late for that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def load_session(graph: Path, *, if_damaged: str) -> onnxruntime.InferenceSession:
    try:
        return session_of(graph)
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise SetupError(f"{graph} is damaged. {if_damaged}") from error


def session_of(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """Each call runs on its caller's thread alone, so no result depends on the thread count."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Inputs vary in shape, and a plan kept for each shape would make memory grow.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
