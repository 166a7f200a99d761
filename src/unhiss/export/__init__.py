"""The live network and all around it, as one ONNX graph that runs without unhiss."""

from unhiss.export.file import export_onnx

__all__ = ["export_onnx"]
