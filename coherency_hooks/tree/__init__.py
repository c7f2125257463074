"""The live working tree and a commit, behind one interface."""
