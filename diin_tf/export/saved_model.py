"""Writes a run's best model as a SavedModel that needs nothing of this project."""

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from diin_data.featurisers import Featuriser
from diin_tf.engine.micro_batches import Batch, MicroBatching, batch_logits
from diin_tf.errors import UserError
from diin_tf.export.folder import new_export
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.export.graph_featurisers.base import TEXT_SIGNATURE
from diin_tf.export.graph_featurisers.splitting import says_nothing
from diin_tf.export.text_signature import text_outputs, undecided_if
from diin_tf.runs.stored_model import StoredModel
from keras_models import PairClassifier

Signature = Callable[..., Batch]  # a traced function of named tensors


def export_model(
    model: PairClassifier, featuriser: Featuriser, run: StoredModel, folder: Path
) -> None:
    root, signatures = _graph(model, featuriser, run)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with new_export(folder, run, featuriser, runtime="saved_model") as export:
        try:
            tf.saved_model.save(root, str(export.path), signatures, options)
        except tf.errors.OpError as error:
            raise UserError(f"cannot write {folder}: {error.message.rpartition(';')[2]}") from error


def _graph(
    model: PairClassifier, featuriser: Featuriser, run: StoredModel
) -> tuple[tf.Module, dict[str, Signature]]:
    settings = run.settings.for_inference()
    batching = MicroBatching.choose(featuriser.inputs, settings, on_gpu=False)
    model.choose_kernels(on_gpu=False, xla=False)
    root = tf.Module()
    root.model_weights = [weight.value for weight in model.weights]
    if model.word_table is not None:
        root.word_vectors = model.word_table.embeddings.value
    root.featuriser = in_graph = graph_class(featuriser)(featuriser)

    labels = settings.labels

    @tf.function(input_signature=[batching.signature()], autograph=False)
    def classify(batch: Batch) -> tf.Tensor:
        return tf.nn.softmax(batch_logits(model, batching)(batch) / run.record.temperature)

    def from_request(inputs: Batch) -> Batch:
        probabilities = classify(in_graph.from_request(inputs))
        is_empty = says_nothing(in_graph.requested_hypotheses(inputs))
        return {"probabilities": undecided_if(is_empty, probabilities, labels)}

    def from_text(texts: Batch) -> Batch:
        return text_outputs(texts, in_graph, classify, settings, labels)

    def signature(answer: Callable[[Batch], Batch], specs: dict[str, tf.TensorSpec]) -> Signature:
        def labelled(**inputs: tf.Tensor) -> Batch:
            found = answer(inputs)
            return found | {"label": tf.gather(labels, tf.argmax(found["probabilities"], axis=1))}

        return tf.function(labelled, autograph=False).get_concrete_function(**specs)

    if not in_graph.reads_text:
        return root, {"serving_default": signature(from_request, in_graph.request_signature)}
    default = text = signature(from_text, TEXT_SIGNATURE)
    # `load` chooses the evidence in Python, and so needs a signature that does not choose again.
    if in_graph.request_signature != TEXT_SIGNATURE or settings.long_premise == "split":
        default = signature(from_request, in_graph.request_signature)
    return root, {"serving_default": default, "text": text}
