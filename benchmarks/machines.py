"""Fifty clones under the tests' simulation, and what `sync` costs as writers grow tenfold."""

import sys
import tempfile
import time
from pathlib import Path

from timing import isolate, medians, table

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from fleet import Fleet
from simulation import FAILURES, Simulation

CLONES, STEPS = 50, 600


def sync_costs(folder, writers):
    fleet = Fleet(folder)
    reader, *others = fleet.machines(writers + 1)
    for machine in others:
        machine.put(routes=[machine.key] * 20)
        machine.sync()
    wire = folder / "wire"
    reader.cut_off(f'f() {{ git-upload-pack "$@" | tee -a {wire}; }}; f')

    def timed():
        wire.write_bytes(b"")
        began = time.perf_counter()
        reader.cli("sync")
        return f"{(time.perf_counter() - began) * 1000:.0f} ms, {wire.stat().st_size / 1000:.1f} kB"

    first = timed()
    others[0].put(owner="news")
    others[0].sync()
    one = timed()
    repeat = medians({"repeat": timed}, 5)["repeat"]
    return [writers, first, one, f"{repeat:.0f} ms, {wire.stat().st_size / 1000:.1f} kB"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        simulation = Simulation(Fleet(Path(scratch, "simulation")), CLONES, seed=1)
        simulation.run(STEPS)
        print(f"{CLONES} clones, {STEPS} steps: {dict(simulation.seen)}\n")
        table(
            ["Cache", *FAILURES],
            [[who, *(found[name] for name in FAILURES)] for who, found in simulation.failures.items()],
        )
        rows = [sync_costs(Path(scratch, f"writers{count}"), count) for count in (5, 50)]
        table(["Writers", "First sync", "One writer has a change", "Nothing new"], rows)
    return any(simulation.failures["ours"].values())


if __name__ == "__main__":
    raise SystemExit(main())
