"""Many machines: signed chains that travel under `refs/coherency/` of an ordinary remote."""
