"""Files that belong to no ecosystem."""
