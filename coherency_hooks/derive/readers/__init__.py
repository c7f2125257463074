"""One small reader for each ecosystem. A table names its functions as `reader = "module.function"`."""
