"""Pure functions on bytes: the chain, the tree, checkpoints and keys."""
