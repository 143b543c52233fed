"""Compares two DOT models with AALpy (`pip install aalpy`), as `testledger protocol compare` does.

    python3 benches/peer_aalpy.py OLD.dot NEW.dot

Prints `equivalent` and exits 0, or prints `different` and a witness and exits 1.
"""

import argparse
import sys

from aalpy.utils import bisimilar, load_automaton_from_file  # type: ignore[import-untyped]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old")
    parser.add_argument("new")
    args = parser.parse_args()
    old, new = (load_automaton_from_file(path, "mealy") for path in (args.old, args.new))
    witness = bisimilar(old, new, return_cex=True)
    if witness is None:
        print("equivalent")
        return 0
    print("different", *witness)
    return 1


if __name__ == "__main__":
    sys.exit(main())
