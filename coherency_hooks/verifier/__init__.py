"""Gathers evidence from the tree, the store and the origin, and has it judged."""
