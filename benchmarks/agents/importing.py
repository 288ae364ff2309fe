"""Print the seconds that the import statement in the first argument takes."""

import sys
import time


def main() -> None:
    began = time.perf_counter()
    exec(sys.argv[1], {})
    print(time.perf_counter() - began)
