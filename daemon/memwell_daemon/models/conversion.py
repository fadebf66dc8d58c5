"""Turn a BERT checkpoint in safetensors into a fused, int8 ONNX graph, without torch."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

from memwell.errors import MemwellError

FUSED = "com.microsoft"
INPUTS = ("input_ids", "token_type_ids", "attention_mask")


class Graph:
    """Collects nodes, and the weights that they use."""

    def __init__(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def project(self, value: str, layer: str) -> str:
        return self.node("MatMul", value, self.constant(self.weights[f"{layer}.weight"].T))

    def dense(self, value: str, layer: str) -> str:
        weights = self.weight(f"{layer}.weight"), self.weight(f"{layer}.bias")
        return self.node("Gemm", value, *weights, transB=1)


def convert(source: Path, target: Path) -> None:
    """Writes the model in the folder `source` to the ONNX file `target`."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise MemwellError(
            "unsupported_model",
            f"The model has no ONNX file, and its type, {config.get('model_type')}, is not BERT.",
            "Name a model that comes with an ONNX file, or export one into a local folder.",
        )
    weights = {
        name.removeprefix("bert."): value.astype(np.float32, copy=False)
        for name, value in load_file(source / "model.safetensors").items()
    }
    graph = Graph(weights)
    hidden = _embeddings(graph, config)
    mask = graph.node("Cast", "attention_mask", to=TensorProto.INT32)
    for number in range(config["num_hidden_layers"]):
        hidden = _encoder_layer(graph, config, f"encoder.layer.{number}", hidden, mask)
    output = _classifier(graph, hidden) if "classifier.weight" in weights else hidden

    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "bert",
            [helper.make_tensor_value_info(n, TensorProto.INT64, ["b", "t"]) for n in INPUTS],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    logging.disable(logging.WARNING)  # the quantiser advises steps that this graph does not need
    quantize_dynamic(
        model,
        target,
        op_types_to_quantize=["MatMul", "Attention", "Gather"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on processors without VNNI
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


def _embeddings(graph: Graph, config: dict[str, Any]) -> str:
    def lookup(table: str, ids: str) -> str:
        return graph.node("Gather", graph.weight(f"embeddings.{table}_embeddings.weight"), ids)

    zero, one = graph.constant(np.array(0)), graph.constant(np.array(1))
    length = graph.node("Gather", graph.node("Shape", "input_ids"), one)
    positions = lookup("position", graph.node("Range", zero, length, one))
    words = graph.node("Add", lookup("word", "input_ids"), lookup("token_type", "token_type_ids"))
    return graph.node(
        "LayerNormalization",
        graph.node("Add", words, positions),
        graph.weight("embeddings.LayerNorm.weight"),
        graph.weight("embeddings.LayerNorm.bias"),
        epsilon=config["layer_norm_eps"],
    )


def _encoder_layer(graph: Graph, config: dict[str, Any], layer: str, hidden: str, mask: str) -> str:
    def add_and_normalise(value: str, skip: str, block: str) -> str:
        return graph.node(
            "SkipLayerNormalization",
            graph.project(value, f"{block}.dense"),
            skip,
            graph.weight(f"{block}.LayerNorm.weight"),
            graph.weight(f"{block}.LayerNorm.bias"),
            graph.weight(f"{block}.dense.bias"),
            domain=FUSED,
            epsilon=config["layer_norm_eps"],
        )

    parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
    attended = graph.node(
        "Attention",
        hidden,
        graph.constant(np.hstack([graph.weights[f"{part}.weight"].T for part in parts])),
        graph.constant(np.hstack([graph.weights[f"{part}.bias"] for part in parts])),
        mask,
        domain=FUSED,
        num_heads=config["num_attention_heads"],
    )
    hidden = add_and_normalise(attended, hidden, f"{layer}.attention.output")
    widened = graph.node(
        "BiasGelu",
        graph.project(hidden, f"{layer}.intermediate.dense"),
        graph.weight(f"{layer}.intermediate.dense.bias"),
        domain=FUSED,
    )
    return add_and_normalise(widened, hidden, f"{layer}.output")


def _classifier(graph: Graph, hidden: str) -> str:
    first_token = graph.node("Gather", hidden, graph.constant(np.array(0)), axis=1)
    pooled = graph.node("Tanh", graph.dense(first_token, "pooler.dense"))
    return graph.dense(pooled, "classifier")
