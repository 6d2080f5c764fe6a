"""Keeps the interpreter in its awkward states for argv[1] seconds of CPU time, and then shuts down
under daemon threads. A comment that starts with > lists all that its line may call."""

import gc
import os
import signal
import sys
import threading
import time


def leaf(x):
    return x


def other_leaf(x, *rest, **named):
    return rest


def closure(x):
    def inner():
        return x
    return inner()  # > inner


def descend(depth):
    return descend(depth - 1) if depth else 0  # > descend


def numbers():
    for i in range(20):
        yield i


def relay():
    yield from numbers()  # > numbers


def fail():
    raise ValueError


def catch():
    try:
        fail()  # > fail
    except ValueError:
        pass


class Thing:
    def __init__(self):
        self.cycle = self

    def __getitem__(self, index):
        return index

    @property
    def size(self):
        return 0


class Mortal:
    def __del__(self):
        leaf(0)  # > leaf


class Pause:
    def __await__(self):
        yield


async def child():
    await Pause()  # > __await__


async def parent():
    for _ in range(5):
        await child()  # > child


def calls():
    for i in range(20):
        leaf(i)  # > leaf
        other_leaf(i, i, named=i)  # > other_leaf
        closure(i)  # > closure


def callbacks():
    sorted(range(20), key=leaf)  # > leaf
    list(map(other_leaf, range(20)))  # > other_leaf
    list(map(closure, range(10)))  # > closure


def generators():
    sum(numbers())  # > numbers
    for _ in relay():  # > relay
        pass
    for _ in parent().__await__():  # > parent
        pass


def objects():
    for i in range(5):
        thing = Thing()  # > __init__
        thing[i]  # > __getitem__
        thing.size  # > size
        thing.mortal = Mortal()
        catch()  # > catch


def handler(number, frame):
    leaf(number)  # > leaf


def churn(seconds):
    while time.process_time() < seconds:
        for _ in range(50):
            calls()  # > calls
            callbacks()  # > callbacks
            generators()  # > generators
            objects()  # > objects
        descend(200)  # > descend
        exec(compile("def made(): return sum(range(99))\nmade()", "short-lived", "exec"), {})
        gc.collect(0)


def linger():
    while True:
        descend(200)  # > descend
        time.sleep(0.001)


def main():
    # The C handler of this signal calls write, which is recorded, wherever Python has got to.
    sink = os.open(os.devnull, os.O_WRONLY | os.O_NONBLOCK)
    signal.set_wakeup_fd(sink)
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    seconds = time.process_time() + float(sys.argv[1])
    threading.Thread(target=linger, daemon=True).start()
    helper = threading.Thread(target=churn, args=(seconds,))
    helper.start()
    churn(seconds)  # > churn
    helper.join()
    signal.setitimer(signal.ITIMER_REAL, 0)
    print("done")


main()  # > main
