"""What is kept under `.git/coherency`, and the keys that sign it."""
