"""All knowledge of Git: its layout on disk, its program, its objects and its remotes."""
