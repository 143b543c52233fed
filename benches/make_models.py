"""Writes the protocol models that the benchmarks compare.

    python3 benches/make_models.py DIR [--states 100000] [--symbols 64]

cycle127.dot, cycle128.dot   one-symbol cycles, equivalent by way of 16,256 pairs of states
large.json, large.dot        one seeded machine in both formats; every state has a twin, and only
                             long words tell the other states apart. --states 0 leaves them out
"""

import argparse
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

Transition = tuple[int, int, int, int]
"""From, input, to and output, as numbers."""


def cycle(states: int) -> Iterator[Transition]:
    for state in range(states):
        yield state, 0, (state + 1) % states, 0


def large(states: int, symbols: int) -> Iterator[Transition]:
    """States `s` and `s + half` are twins. Input 0 walks a ring, so that states are reachable."""
    half = max(states // 2, 1)
    twin = random.Random(0)
    for state in range(states):
        own = state % half
        targets = random.Random(own + 1)
        for symbol in range(symbols):
            to = targets.randrange(half) if symbol else (own + 1) % half
            if twin.random() < 0.5 and to + half < states:
                to += half
            yield state, symbol, to, int(own == 0)


def write_dot(path: Path, states: int, transitions: Iterable[Transition]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("digraph g {\n")
        file.writelines(f's{state} [label="s{state}"];\n' for state in range(states))
        file.writelines(f's{a} -> s{b} [label="i{i}/o{o}"];\n' for a, i, b, o in transitions)
        file.write('__start0 [label="", shape=none];\n__start0 -> s0 [label=""];\n}\n')


def write_json(path: Path, states: int, symbols: int, transitions: Iterable[Transition]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"states":{json.dumps([f"s{state}" for state in range(states)])},\n')
        file.write(f'"initial":"s0","alphabet":{json.dumps([f"i{i}" for i in range(symbols)])},\n')
        file.write('"transitions":[')
        file.writelines(
            f'{"," if index else ""}\n{{"from":"s{a}","input":"i{i}","to":"s{b}","output":"o{o}"}}'
            for index, (a, i, b, o) in enumerate(transitions)
        )
        file.write("\n]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--states", type=int, default=100_000)
    parser.add_argument("--symbols", type=int, default=64)
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    for states in (127, 128):
        write_dot(args.dir / f"cycle{states}.dot", states, cycle(states))
    if args.states > 0:
        write_dot(args.dir / "large.dot", args.states, large(args.states, args.symbols))
        write_json(args.dir / "large.json", args.states, args.symbols, large(args.states, args.symbols))


if __name__ == "__main__":
    main()
