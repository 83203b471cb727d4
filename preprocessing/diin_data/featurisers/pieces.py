"""Word pieces, for a pretrained encoder that reads the pair as one text."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from diin_data.encoders.architecture import architecture
from diin_data.encoders.checkpoint import TOKENIZER, WEIGHTS, Checkpoint, file_digest
from diin_data.errors import InputError
from diin_data.featurisers.base import (
    Arguments,
    Arrays,
    ArraySpec,
    Featuriser,
    Identity,
    Tokens,
    plain_words,
)
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.familiarity import PieceFamiliarity

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_START, _END, _UNKNOWN = "[CLS]", "[SEP]", "[UNK]"
_LONG_TEXT = 10_000  # characters
_MARKER = re.compile(r"\[((?:CLS|SEP|PAD|MASK)\])")
HUB_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


@dataclass(frozen=True, kw_only=True)
class PieceFeaturiser(Featuriser):
    """`premise_pieces` is `[CLS] premise [SEP]`, and `hypothesis_pieces` is `hypothesis [SEP]`.

    Laid end to end, they are what the encoder's tokenizer gives for the pair.
    """

    hub_input_names = HUB_INPUTS

    encoder_name: str
    adapter_rank: int = 0
    doubts_unknown: bool = False

    @cached_property
    def tokenizer_path(self) -> Path:
        return Checkpoint(self.encoder_name).file(TOKENIZER)

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        return _tokenizer(self.tokenizer_path, file_digest(self.tokenizer_path))

    @property
    def identity(self) -> Identity:
        by_content: Arguments = {"encoder_name": file_digest(self.tokenizer_path)}
        return super().identity._replace(options=self.options | by_content)

    @property
    def max_tokens(self) -> int:
        return self.length - 2

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return super().inputs | self.per_token("pieces", np.int32)

    @property
    def model_arguments(self) -> Arguments:
        checkpoint = Checkpoint(self.encoder_name)
        sizes = architecture(checkpoint)
        if not sizes["position_buckets"] and 2 * self.length > sizes["max_positions"]:
            raise InputError(
                f"{self.encoder_name} reads {sizes['max_positions']} pieces of a pair,"
                " so length can be"
                f" at most {sizes['max_positions'] // 2}"
            )
        own = {**sizes, "adapter_rank": self.adapter_rank}
        pieces = {"encoder": own, "checkpoint_digest": file_digest(checkpoint.file(WEIGHTS))}
        arguments = super().model_arguments
        return arguments | {
            "features": {"pieces": pieces, **cast(Arguments, arguments["features"])}
        }

    @property
    def public_options(self) -> Arguments:
        return (
            {"encoder_name": Path(self.encoder_name).name}
            if Path(self.encoder_name).is_absolute()
            else {}
        )

    def save_files(self, folder: Path) -> None:
        shutil.copyfile(self.tokenizer_path, folder / TOKENIZER)

    def with_files_in(self, folder: Path) -> Featuriser:
        return replace(self, encoder_name=str(folder.absolute()))

    def pretrained_weights(self, labels: Sequence[str]) -> Mapping[str, np.ndarray]:
        from diin_data.encoders.weights import checkpoint_weights

        return checkpoint_weights(Checkpoint(self.encoder_name), labels)

    @cached_property
    def _familiarity(self) -> PieceFamiliarity:
        return PieceFamiliarity(lambda piece: self.tokenizer.token_to_id(piece) is not None)

    def is_mostly_unknown(self, pair: Pair) -> bool:
        sides = map(plain_words, (pair.premise, pair.hypothesis))
        return self.doubts_unknown and any(map(self._familiarity.is_mostly_unknown, sides))

    def exported_inputs(self, arrays: Arrays) -> Arrays:
        return {name: array.astype(np.int64) for name, array in hub_inputs(arrays).items()}

    def tokens(self, sentence: Sentence) -> Sequence[str]:
        # SentencePiece finds a typed "[SEP]" even when told not to, so it is broken up.
        text = _MARKER.sub(r"[ \1", sentence.text)
        if len(text) > _LONG_TEXT:  # `encode` holds up every other thread while it works
            return self.tokenizer.encode_batch([text], add_special_tokens=False)[0].tokens
        return self.tokenizer.encode(text, add_special_tokens=False).tokens

    def tokenize(self, pairs: Sequence[Pair]) -> Tokens:
        """With the markers. A side that is too long keeps its end marker where it is cropped."""

        def marked(start: list[str], pieces: Sequence[str]) -> list[str]:
            fitting = self.length - len(start) - 1
            return [*start, *pieces[:fitting], _END, *pieces[fitting:]]

        return {
            side: [marked([_START] * (side == "premise"), pieces) for pieces in sentences]
            for side, sentences in super().tokenize(pairs).items()
        }

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        id_of, unknown = self.tokenizer.token_to_id, self.tokenizer.token_to_id(_UNKNOWN)
        for side in SENTENCES:
            kept = (sentence[: self.length] for sentence in tokens[side])
            ids = [[unknown if (i := id_of(piece)) is None else i for piece in s] for s in kept]
            self.fill_rows(arrays[f"{side}_pieces"], ids)
            arrays["unknown_tokens"] += np.array([row.count(unknown) for row in ids], np.int32)


def hub_inputs(arrays: Arrays) -> Arrays:
    """The pairs as one text each, padded on the right, under Hugging Face's names."""
    starts = arrays["premise_length"][:, None]
    ends = starts + arrays["hypothesis_length"][:, None]
    positions = np.arange(ends.max(initial=0))
    mask, is_real = positions < ends, []
    for side in SENTENCES:
        rows = np.arange(arrays[f"{side}_pieces"].shape[1])
        is_real.append(rows < arrays[f"{side}_length"][:, None])
    ids = np.zeros(mask.shape, np.int32)
    ids[mask] = np.hstack([arrays[f"{side}_pieces"] for side in SENTENCES])[np.hstack(is_real)]
    found = ids, mask & (positions >= starts), mask
    return {name: array.astype(np.int32) for name, array in zip(HUB_INPUTS, found, strict=True)}


@lru_cache(maxsize=4)
def _tokenizer(path: Path, digest: str) -> "Tokenizer":
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises no narrower type
        raise InputError(f"{path} is damaged: {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if tokenizer.encode("", "").tokens != [_START, _END, _END]:
        raise InputError(f"{path} does not mark a pair as {_START} a {_END} b {_END}")
    return tokenizer
