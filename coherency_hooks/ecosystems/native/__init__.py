"""C, C++ and the build tools that serve any language."""
