"""`python -m diin_tf.export.onnx FOLDER` gives a packed model its graph, as the ready ones have."""

import argparse
from pathlib import Path

from diin_tf.export.onnx.converting import converted
from diin_tf.runs.models import load_best_model
from diin_tf.runs.stored_model import StoredModel


def add_graph(packed: StoredModel, int8: bool) -> None:
    featuriser = packed.featuriser()
    graph = converted(load_best_model(packed, featuriser), featuriser, packed.record.temperature)
    packed.graph_path.write_bytes(graph.content)
    packed.write_record(packed.record.model_copy(update={"runtime": "packed", "int8": int8}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--int8", action="store_true", help="it then predicts in 8-bit integers")
    arguments = parser.parse_args()
    add_graph(StoredModel(arguments.folder), arguments.int8)
