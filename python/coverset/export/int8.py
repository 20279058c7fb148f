"""Quantises an exported image tower.

An encoder's identity says only "int8", so a change to this scheme needs another name there.
"""

import shutil
from pathlib import Path

import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from coverset.export import ExportError


def quantise(path: Path, name: str) -> None:
    """In place. Activations are scaled anew for each image."""
    model = onnx.load(path)
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}
    products = (node for node in model.graph.node if node.op_type == "MatMul")
    layers = {node.name: shapes[node.input[1]] for node in products if node.input[1] in shapes}
    if not layers:
        raise ExportError(f"{name}: int8 speeds up a transformer's layers, and it has none")
    for part in path.parent.glob("model.*"):
        part.unlink()
    del model.graph.value_info[
        :
    ]  # The quantiser transposes weights, and trips on their old shapes.

    # A layer that narrows takes activations with outliers, which one scale for the whole image
    # would let swamp the rest. A scale for each block is slower, and cuts the error fourfold.
    others = [layer for layer, shape in layers.items() if shape[0] <= shape[1]]
    by_blocks = MatMulNBitsQuantizer(
        model, bits=8, block_size=128, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others
    )
    by_blocks.process()
    quantize_dynamic(
        by_blocks.model.model,
        path,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # With all 8 bits, a processor without VNNI overflows.
        use_external_data_format=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    shutil.copymode(path, f"{path}.data")  # It is written for its owner alone.
