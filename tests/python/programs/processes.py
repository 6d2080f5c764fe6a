"""Probes the stack in a child of each kind."""

import multiprocessing

from witness import probe


def child():
    probe()


if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        process = multiprocessing.get_context(method).Process(target=child)
        process.start()
        process.join()
    probe()
