from fleet import Fleet
from simulation import FAILURES, Simulation


def test_the_three_failures_happen_with_a_time_to_live_and_not_with_tickets(tmp_path):
    simulation = Simulation(Fleet(tmp_path), 4, seed=1)
    simulation.run(120)
    print(simulation.failures, simulation.seen)
    assert [simulation.failures["ours"][name] for name in FAILURES] == [0, 0, 0]
    assert all(simulation.failures["time to live"][name] for name in FAILURES)
    assert simulation.seen["proceeded"] > simulation.seen["held back"] > 0
    assert all(simulation.seen[name] for name in ("force_push", "hang", "rewind_a_chain", "sync_while_pushing"))
