"""The first stage of `pretrained-large`: claims against their sources, many made by rule."""
