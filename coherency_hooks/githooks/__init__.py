"""The Git hooks: what they do when they fire, and how they get installed beside everyone else's."""
