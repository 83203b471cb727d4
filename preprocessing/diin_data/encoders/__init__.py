"""Pretrained encoders in Hugging Face's format, read without PyTorch or TensorFlow."""
