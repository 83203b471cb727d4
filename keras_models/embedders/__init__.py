"""One class for each input feature. A token's vector joins them in this order."""

from keras_models.embedders.base import LetterEmbedder, MatchEmbedder, TagEmbedder, TokenEmbedder
from keras_models.embedders.pieces import PieceEmbedder
from keras_models.embedders.words import CharacterEmbedder, WordEmbedder

__all__ = ["EMBEDDERS", "TokenEmbedder"]

EMBEDDERS: dict[str, type[TokenEmbedder]] = {
    "words": WordEmbedder,
    "chars": CharacterEmbedder,
    "tags": TagEmbedder,
    "match": MatchEmbedder,
    "one_hot": LetterEmbedder,
    "pieces": PieceEmbedder,
}
