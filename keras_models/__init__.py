"""Arrays to logits, in `keras.ops` alone. Importing this lets Keras load our saved models."""

from keras_models import layers
from keras_models.cafe import CAFE
from keras_models.diin import DIIN
from keras_models.embedding import PairClassifier
from keras_models.gru import GRUEncoders

__all__ = ["CAFE", "DIIN", "GRUEncoders", "PairClassifier", "layers"]
