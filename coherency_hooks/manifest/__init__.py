"""From a tree and the fields' declarations to inputs, digests and versions."""
