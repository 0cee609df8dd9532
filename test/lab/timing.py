#!/usr/bin/env python3
"""Time the drill's answerable cases side by side on one Hive 4 lab: through the gateway, and on Hive alone."""

import argparse
import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path

from drill import CATCH_ALL, DRILL, Case, create_tables, gateway, judge, run_case
from lab import Lab, free_port

FIRST, SECOND, REMEDY, OVERLAY = WAYS = ("first pass", "second pass", "remedy", "catch-all")
GOALS = ((SECOND, REMEDY, 1.1), (SECOND, OVERLAY, 0.5), (FIRST, OVERLAY, 1.1))

Times = dict[tuple[str, str], list[float]]


def run_round(number: int, cases: list[Case], hive: int, hivegate: int, times: Times, unanswered: Counter[str]) -> None:
    """A case runs all four ways before the next begins, so that a slow minute falls on each alike."""
    for index, case in enumerate(cases):
        through: list[tuple[str, int, dict[str, str]]] = [(FIRST, hivegate, {}), (SECOND, hivegate, {})]
        alone = [(REMEDY, hive, case["remedy"]), (OVERLAY, hive, CATCH_ALL)]
        for way, port, settings in through + alone if (number + index) % 2 else alone[::-1] + through:
            outcome = run_case(port, case, settings, user=f"round{number}")  # A new user has no remembered fixes.
            times[case["name"], way].append(outcome.seconds)
            unanswered[way] += judge(case, outcome) != "answered"
            figures = f"{outcome.seconds:6.1f} s  {outcome.runs} run(s)  {judge(case, outcome)}"
            print(f"round {number}  {case['name']:36} {way:12} {figures}", flush=True)


def report(cases: list[Case], times: Times, unanswered: Counter[str]) -> None:
    medians = {key: statistics.median(seconds) for key, seconds in times.items()}
    totals = {way: sum(medians[case["name"], way] for case in cases) for way in WAYS}
    print(f"\n{'median seconds':36}" + "".join(f"{way:>13}" for way in WAYS))
    for case in cases:
        print(f"{case['name']:36}" + "".join(f"{medians[case['name'], way]:13.1f}" for way in WAYS))
    print(f"{'sum':36}" + "".join(f"{totals[way]:13.1f}" for way in WAYS))
    print(f"{'runs not answered':36}" + "".join(f"{unanswered[way]:13}" for way in WAYS))
    for way, baseline, goal in GOALS:
        print(f"{way} / {baseline}: {totals[way] / totals[baseline]:.2f} (goal: at most {goal})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the hivegate to time")
    parser.add_argument("names", nargs="*", help="time only these cases")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    cases = [case for case in DRILL["case"] if "expect" in case and (not args.names or case["name"] in args.names)]
    if not cases:
        parser.error("no answerable case has such a name")
    port = free_port()
    times: Times = defaultdict(list)
    unanswered: Counter[str] = Counter()
    with Lab(port, "4", yarn=True).running(), gateway(args.binary, port, []) as hivegate:
        create_tables(port, cases)
        for number in range(1, args.rounds + 1):
            run_round(number, cases, port, hivegate, times, unanswered)
    report(cases, times, unanswered)
    if unanswered[FIRST] or unanswered[SECOND]:
        sys.exit("The gateway left a run unanswered, so its times flatter it.")


if __name__ == "__main__":
    main()
