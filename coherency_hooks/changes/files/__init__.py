"""The files that a holder has read or written.

A file's holding has two versions. Its `version` is the last one that the holder read, wrote or was told of, and its
`value` is the last one that it read or wrote. Notices start from the first, and denials from the second.
"""
