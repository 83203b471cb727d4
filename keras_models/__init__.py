"""Arrays to logits, in `keras.ops` alone. Importing this lets Keras load our saved models."""

from keras_models import layers
from keras_models.authors_cafe import AuthorsCAFE
from keras_models.bowman import BowmanEncoders
from keras_models.cafe import CAFE
from keras_models.contextual import ContextualDIIN, FirstToken
from keras_models.decomposable import DecomposableAttention
from keras_models.diin import DIIN
from keras_models.dr_bilstm import DRBiLSTM
from keras_models.embedders import TokenEmbedder
from keras_models.esim import ESIM
from keras_models.gru import GRUEncoders
from keras_models.hcnn import HybridCNN
from keras_models.infersent import InferSent
from keras_models.kim import KIM
from keras_models.pair_classifier import PairClassifier
from keras_models.stacked import StackedEncoders
from keras_models.word_attention import WordByWordAttention

__all__ = [
    "CAFE",
    "DIIN",
    "ESIM",
    "KIM",
    "AuthorsCAFE",
    "BowmanEncoders",
    "ContextualDIIN",
    "DRBiLSTM",
    "DecomposableAttention",
    "FirstToken",
    "GRUEncoders",
    "HybridCNN",
    "InferSent",
    "PairClassifier",
    "StackedEncoders",
    "TokenEmbedder",
    "WordByWordAttention",
    "layers",
]
