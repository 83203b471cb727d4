"""`TransformerEncoder` in ONNX's operators, laid out for a CPU.

The real tokens of a batch lie end to end, so that the dense layers compute no padding. Only the
attention sees padded texts. All that depends on the weights alone is later folded into constants.
"""

import math

import keras
import numpy as np
from onnx import TensorProto

from diin_tf.export.onnx.nodes import Nodes, Value, WeightNames
from keras_models.tensors import MASK_VALUE
from keras_models.transformer.attention import distance_rows
from keras_models.transformer.encoder import Block, Norm, TransformerEncoder
from keras_models.transformer.weights import AdaptedDense

Affine = tuple[Value, Value]  # a kernel and a bias


class EncoderNodes:
    """For one batch: `ids`, `segments` and `mask` are (batch, L), padded on the right."""

    def __init__(
        self,
        nodes: Nodes,
        weight: WeightNames,
        encoder: TransformerEncoder,
        inputs: list[Value],
    ) -> None:
        self.nodes, self.weight, self.encoder = nodes, weight, encoder
        n = nodes
        self.ids, self.segments, mask = (n.Cast(x, to=TensorProto.INT64) for x in inputs)
        self.heads = encoder.blocks[0].attention.heads
        self.head_width = encoder.width // self.heads
        self.batch, self.length = n.size(mask, 0), n.size(mask, 1)
        flat = n.Reshape(mask, [-1])
        self.cells = n.Reshape(n.NonZero(flat), [-1])  # each token's place in the padded batch
        # The other way: each place's token. Padding repeats the token before it.
        self.tokens = n.Reshape(n.Sub(n.CumSum(flat, 0), 1), n.Shape(mask))
        self.firsts = n.Gather(self.tokens, 0, axis=1)
        is_padding = n.Cast(n.Unsqueeze(n.Sub(1, mask), [1]), to=TensorProto.FLOAT)
        self.padding = n.Mul(is_padding, MASK_VALUE)
        each_head = np.arange(self.heads)
        self.head_cells = n.Add(
            n.Unsqueeze(self.cells, [1]), n.Mul(each_head, n.Mul(self.batch, self.length))
        )
        if encoder.position_norm is not None:
            longest, last = encoder.max_positions, n.Squeeze(n.Sub(self.length, 1))
            distances = n.Range(last, n.Sub(-2, last), -1)
            rows = distance_rows(encoder.position_buckets, longest).astype(np.int64)
            self.distances = n.Gather(rows, n.Add(n.Clip(distances, -longest, longest), longest))
            # Seen from the key, the distances run the other way.
            self.opposites = n.Slice(self.distances, [-1], [-(2**62)], [0], [-1])
            table = weight(encoder.positions.embeddings)
            self.distance_table = self._normalised(table, encoder.position_norm)

    def vectors(self, first: bool) -> Value:
        """(batch, L, width), or with `first` only each text's first token: (batch, width)."""
        n, encoder = self.nodes, self.encoder
        rows = self._normalised(self._embedded(), encoder.input_norm)
        for block in encoder.blocks:
            rows = self._transformed(rows, block, first and block is encoder.blocks[-1])
        return rows if first else n.Gather(rows, self.tokens)

    def _embedded(self) -> Value:
        n, encoder = self.nodes, self.encoder

        def look_up(table: keras.layers.Embedding, ids: Value) -> Value:
            real = n.Gather(n.Reshape(ids, [-1]), self.cells)
            return n.Gather(self.weight(table.embeddings), real)

        rows = look_up(encoder.pieces, self.ids)
        if encoder.segments is not None:
            rows = n.Add(rows, look_up(encoder.segments, self.segments))
        if not encoder.position_buckets:
            table = self.weight(encoder.positions.embeddings)
            rows = n.Add(rows, n.Gather(table, n.Mod(self.cells, self.length)))
        return rows

    def _transformed(self, rows: Value, block: Block, first: bool) -> Value:
        n = self.nodes
        kept = n.Gather(rows, self.firsts) if first else rows
        mixed = self._attended(rows, kept, block, first)
        x = self._dense(mixed, self._merged(block.attention.mix))
        x = self._normalised(n.Add(x, kept), block.attention_norm)
        wide = self._dense(x, self._merged(block.widen))
        # In the form that ONNX Runtime fuses.
        wide = n.Mul(n.Mul(wide, n.Add(n.Erf(n.Div(wide, math.sqrt(2))), 1.0)), 0.5)
        narrow = self._dense(wide, self._merged(block.narrow))
        return self._normalised(n.Add(narrow, x), block.output_norm)

    def _attended(self, rows: Value, kept: Value, block: Block, first: bool) -> Value:
        n, attention, has_distances = self.nodes, block.attention, self.encoder.position_buckets
        scale = 1 / math.sqrt(self.head_width * (3 if has_distances else 1))
        kernel, bias = self._merged(attention.query)
        as_query = n.Mul(kernel, scale), n.Mul(bias, scale)
        as_key, as_value = self._merged(attention.key), self._merged(attention.value)
        if first:
            key, value = self._by_head(rows, [as_key, as_value])
            query = n.Reshape(self._dense(kept, as_query), [-1, self.heads, 1, self.head_width])
            query = n.Transpose(query, perm=[1, 0, 2, 3])
        else:
            query, key, value = self._by_head(rows, [as_query, as_key, as_value])
        scores = n.MatMul(query, n.Transpose(key, perm=[0, 1, 3, 2]))
        if has_distances:
            last = n.Sub(self.length, 1)
            to_key = self._times_distances(query, as_key, self.distances)
            to_key = n.Slice(to_key, last, [-1], [3]) if first else self._shifted(to_key, last)
            from_key = self._times_distances(key, as_query, self.opposites)
            from_key = self._shifted(from_key, self.length)
            from_key = n.Slice(from_key, [0], [1], [3]) if first else from_key
            scores = n.Add(n.Add(scores, to_key), n.Transpose(from_key, perm=[0, 1, 3, 2]))
        mixed = n.MatMul(n.Softmax(n.Add(scores, self.padding)), value)
        if first:
            mixed = n.Transpose(mixed, perm=[1, 0, 2, 3])
        else:
            mixed = n.Gather(n.Reshape(mixed, [-1, self.head_width]), self.head_cells)
        return n.Reshape(mixed, [-1, self.encoder.width])

    def _by_head(self, rows: Value, layers: list[Affine]) -> list[Value]:
        """The layers as one product. One gather then pads each to (heads, batch, L, head width)."""
        n, parts = self.nodes, len(layers) * self.heads
        kernel, bias = (n.Concat(*weights, axis=-1) for weights in zip(*layers, strict=True))
        projected = n.Reshape(self._dense(rows, (kernel, bias)), [-1, self.head_width])
        offsets = np.arange(parts).reshape(len(layers), self.heads, 1, 1)
        return [n.Gather(projected, n.Add(n.Mul(self.tokens, parts), own)) for own in offsets]

    def _times_distances(self, x: Value, layer: Affine, rows: Value) -> Value:
        """(heads, batch, rows, head width) -> (heads, batch, rows, 2L)."""
        n = self.nodes
        table = n.Reshape(
            self._dense(self.distance_table, layer), [-1, self.heads, self.head_width]
        )
        chosen = n.Gather(n.Transpose(table, perm=[1, 0, 2]), rows, axis=1)
        by_head = n.Reshape(x, [self.heads, -1, self.head_width])
        products = n.MatMul(by_head, n.Transpose(chosen, perm=[0, 2, 1]))
        return n.Reshape(products, n.vector(self.heads, self.batch, -1, n.Mul(self.length, 2)))

    def _shifted(self, scores: Value, start: Value) -> Value:
        """As `attention._shifted`."""
        n = self.nodes
        width = n.Sub(n.Mul(self.length, 2), 1)
        end = n.Add(start, n.Mul(self.length, width))
        flat = n.Slice(n.Reshape(scores, [0, 0, -1]), start, end, [2])
        return n.Slice(n.Reshape(flat, n.vector(0, 0, self.length, width)), [0], self.length, [3])

    def _merged(self, layer: AdaptedDense) -> Affine:
        n, kernel = self.nodes, self.weight(layer.kernel)
        if layer.rank:
            kernel = n.Add(kernel, n.MatMul(self.weight(layer.down), self.weight(layer.up)))
        return kernel, self.weight(layer.bias)

    def _dense(self, rows: Value, layer: Affine) -> Value:
        return self.nodes.Add(self.nodes.MatMul(rows, layer[0]), layer[1])

    def _normalised(self, rows: Value, norm: Norm) -> Value:
        scale, offset = self.weight(norm.scale), self.weight(norm.offset)
        return self.nodes.LayerNormalization(rows, scale, offset, epsilon=norm.epsilon)
