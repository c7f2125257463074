"""Agents in real clones, under pushes, partitions, hangs and tampering, beside a plain time-to-live cache.

Time is simulated: each machine's clock shows a different hour, and all advance together. The simulation keeps its
own record of the origin's value over time.
"""

import json
import random
import subprocess
from collections import Counter
from itertools import combinations

from fleet import SETTINGS, TOLERANCE
from support import COHERENCY

from coherency_hooks import Unverifiable

FAILURES = ("silent staleness", "split-brain", "descriptor race")


class TimeToLive:
    """Rereads its own checkout, after a pull if one gets through, once its copy is older than the tolerance."""

    def __init__(self, machine):
        self.machine, self.value, self.read_at = machine, None, -1e9

    def get(self, now):
        if now - self.read_at > TOLERANCE:
            if self.machine.reachable:
                self.machine.git("fetch", "-q")
                self.machine.git("reset", "-q", "--hard", "origin/main")
            self.value, self.read_at = json.loads((self.machine / "flags.json").read_text())["n"], now
        return self.value, self.read_at


class Simulation:
    def __init__(self, fleet, count, seed):
        self.fleet, self.machines, self.random = fleet, fleet.machines(count), random.Random(seed)
        self.now, self.history, self.pushes = 0.0, [(0.0, 0)], 0
        self.failures = {"ours": Counter(), "time to live": Counter()}
        self.seen = Counter()
        self.revoked = []
        for machine in self.machines:
            machine.reachable, machine.held, machine.heard = True, None, -1.0
        # The other cache gets clones of its own, so that its fetches do not affect ours.
        self.caches = [TimeToLive(fleet.machine(f"ttl{n}")) for n in range(min(count, 4))]
        for cache in self.caches:
            cache.machine.reachable = True

    def run(self, steps):
        actions = [self.act] * 6 + [self.wait] * 6 + [self.push, self.force_push, self.partition, self.partition]
        actions += [self.hang, self.revoke, self.rewind_a_chain, self.sync_while_pushing]
        for _ in range(steps):
            action = self.random.choice(actions)
            self.seen[action.__name__] += 1
            action(self.random.randrange(len(self.machines)))

    def wait(self, _, seconds=None):
        seconds = seconds or self.random.choice([1, 7, 19, 31, 45])
        self.now += seconds
        for machine in self.machines:
            machine.clock.advance(seconds)

    def push(self, _):
        self.pushes += 1
        self.fleet.push({"flags.json": {"n": self.pushes}})
        self.history.append((self.now, self.pushes))

    def force_push(self, _):
        if self.fleet.author.git("rev-list", "--count", "HEAD") != "2":
            self.fleet.author.git("reset", "-q", "--hard", "HEAD~")
            self.fleet.author.git("push", "-qf", "origin", "HEAD:main")
            self.history.append((self.now, json.loads((self.fleet.author / "flags.json").read_text())["n"]))

    def partition(self, number):
        """Reconnecting is more likely once a third of the machines are cut off."""
        apart = [n for n, machine in enumerate(self.machines) if not machine.reachable]
        number = apart[0] if len(apart) >= len(self.machines) // 3 and number % 2 else number
        machine = self.machines[number]
        machine.reachable = not machine.reachable
        machine.reconnect() if machine.reachable else machine.cut_off()
        if number < len(self.caches):
            self.caches[number].machine.reachable = machine.reachable

    def hang(self, number):
        machine = self.machines[number]
        machine.cut_off("sleep 600 #")
        machine.write({".coherency/config.toml": SETTINGS.replace("20s", "100ms")})
        self.judge("ours", [self.ours(machine)])
        machine.write({".coherency/config.toml": SETTINGS})
        machine.reconnect() if machine.reachable else machine.cut_off()

    def revoke(self, number):
        """One agent retires the descriptor. Whoever syncs afterwards must drop any copy from before."""
        machine = self.machines[number]
        if machine.reachable:
            self.act(number)
            self.wait(number, 1)
            machine.call("shared", "invalidate")
            assert not machine.sync().problems
            self.revoked.append(self.now)
            for other in self.some():
                self.sync(other)
            self.act(number)

    def sync(self, machine):
        try:
            machine.heard = machine.heard if machine.sync().refused else self.now
        except Unverifiable:
            assert not machine.reachable

    def rewind_a_chain(self, number):
        refs = self.fleet.remote.git(
            "for-each-ref", "--format=%(refname)", f"refs/coherency/writers/{self.machines[number].key}*"
        )
        if refs and not self.fleet.remote.run("git", "update-ref", refs, refs + "~", status=None).returncode:
            self.act(number)
            self.machines[number].reconnect()
            assert self.machines[number].sync().warnings  # it restores its own chain
            self.machines[number].reachable or self.machines[number].cut_off()

    def sync_while_pushing(self, number):
        """These run on the real clock, whose contacts the simulated ones cannot use."""
        machines = [machine for machine in self.some()[:3] if machine.reachable]
        command = 'XDG_CONFIG_HOME="$0" "$1" sync'
        processes = [
            subprocess.Popen(["sh", "-c", command, m.config, COHERENCY], cwd=m.root, stdout=subprocess.DEVNULL)
            for m in machines
        ]
        self.push(number)
        assert [process.wait() for process in processes] == [0] * len(processes)

    def some(self):
        return self.random.sample(self.machines, min(6, len(self.machines)))

    def act(self, _):
        self.judge("ours", [self.ours(machine) for machine in self.some()])
        heard = [machine.heard for machine in self.machines]  # it learns of revocations when ours does
        self.judge("time to live", [(*cache.get(self.now), heard[n]) for n, cache in enumerate(self.caches)])

    def ours(self, machine):
        if not (machine.held and machine.call("shared", "verify", ticket=machine.held[0]).proceed):
            report = machine.call("shared", "get")
            machine.held = (report.ticket, report.values["flags"]["n"], self.now) if report.proceed else None
        self.seen["proceeded" if machine.held else "held back"] += 1
        return machine.held and (*machine.held[1:], machine.heard)

    def judge(self, who, answers):
        """Each answer is the value acted on, when it was taken, and when its machine last synced."""
        answers = [answer for answer in answers if answer]
        ends = [at for at, _ in self.history[1:]] + [self.now]
        recent = {value for (_, value), end in zip(self.history, ends, strict=True) if end >= self.now - TOLERANCE}
        failures = self.failures[who]
        failures["silent staleness"] += sum(value not in recent for value, _, _ in answers)
        failures["split-brain"] += len(recent) == 1 and any(a[0] != b[0] for a, b in combinations(answers, 2))
        failures["descriptor race"] += sum(taken < at <= heard for _, taken, heard in answers for at in self.revoked)
