"""The paper's method: fused trajectory statistics of one layer of one encoder."""
