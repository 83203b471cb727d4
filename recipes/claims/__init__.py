"""The training mix of `pretrained-large`: claims against their sources, many made by rule."""
