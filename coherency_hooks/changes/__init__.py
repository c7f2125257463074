"""Compares what a holder holds with what the sources have now, and words the differences.

`comparison.py` is the one comparison, `change.py` the record that it gives, and `wording.py` turns that into text.
Each other kind of thing, or other source, is one subclass of `Things` that `comparison.KINDS` lists.
"""
