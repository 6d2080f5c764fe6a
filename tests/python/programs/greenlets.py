"""Probes the stack in greenlets whose parents have long gone on to other things."""

from greenlet import getcurrent, greenlet  # type: ignore[import]

from witness import probe

MAIN = getcurrent()


def work(depth):
    if depth:
        start(depth, depth - 1)
    while True:
        sorted([1], key=probe)
        MAIN.switch()


def start(calls, depth):
    if calls:
        return list(map(start, [calls - 1], [depth]))
    WORKERS.append(greenlet(work))
    WORKERS[-1].switch(depth)


WORKERS: "list[greenlet]" = []
start(5, 3)
for worker in WORKERS * 3:
    probe(worker.switch())
