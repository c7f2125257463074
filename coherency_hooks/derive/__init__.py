"""Values from views. A deriver is a pure function of a view, and runs no project code."""
