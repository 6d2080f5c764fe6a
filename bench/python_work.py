"""Call-heavy Python. Runs the named functions in turn, and prints how long that took."""

import sys
import time


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def fibonacci() -> None:
    fib(25)


def built_ins() -> None:
    text = "text"
    for i in range(100000):
        abs(i), len(text), min(i, 3)


def sorting() -> None:
    sorted(range(100000), key=lambda i: i * 7919 % 1009)


def main(rounds: int, names: list[str]) -> None:
    start, cpu_start = time.perf_counter_ns(), time.process_time_ns()
    for _ in range(rounds):
        for name in names:
            globals()[name]()
    print("result", rounds, time.perf_counter_ns() - start)
    print("cpu", time.process_time_ns() - cpu_start)


main(int(sys.argv[1]), sys.argv[2:])
