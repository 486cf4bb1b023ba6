"""Frozen speech encoders: samples to the embeddings of each layer."""
