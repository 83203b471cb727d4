"""The models' layers. Each can be used on its own."""

from keras_models.layers.alignment import SoftAlignment
from keras_models.layers.char_cnn import CharCNN
from keras_models.layers.decaying_dropout import DecayingDropout, Noise
from keras_models.layers.densenet import DenseNet
from keras_models.layers.factorization import FactorizationMachine
from keras_models.layers.fast_gru import FastGRU, FastTimeDistributed
from keras_models.layers.gates import FuseGate, Highway
from keras_models.layers.self_attention import SelfAttention
from keras_models.layers.sentence_lstm import SentenceLSTM

__all__ = [
    "CharCNN",
    "DecayingDropout",
    "DenseNet",
    "FactorizationMachine",
    "FastGRU",
    "FastTimeDistributed",
    "FuseGate",
    "Highway",
    "Noise",
    "SelfAttention",
    "SentenceLSTM",
    "SoftAlignment",
]
