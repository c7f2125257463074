"""Measures elapsed time, and detects when the clocks cannot be trusted."""

import time
from collections.abc import Callable
from typing import NamedTuple

from coherency_hooks.base import platform

FOREVER = float("inf")  # `math.inf` would add an import to every call


class Instant(NamedTuple):
    wall: float
    steady: float
    """A monotonic clock, which nobody can set."""
    boot: str
    """The id of the machine's current boot, if the system has one."""

    def since(self, earlier: Instant) -> float:
        """Seconds elapsed; infinite if a reboot, a suspend or a stepped clock makes that uncertain."""
        wall, steady = self.wall - earlier.wall, self.steady - earlier.steady
        if self.boot == earlier.boot and steady >= 0 and abs(wall - steady) <= 1 + steady / 1000:
            return max(wall, steady)
        return FOREVER


type Clock = Callable[[], Instant]


def now() -> Instant:
    # Without a boot id, a reboot still shows as a disagreement between the two clocks.
    return Instant(time.time(), time.monotonic(), platform.boot())


def timestamp() -> str:
    """For people to read. Nothing is decided by it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
