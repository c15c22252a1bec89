"""The bound for a block with heads, norms and curved neurons, in floats."""
