"""Probes the stack from within each kind of Python code."""

import asyncio
import atexit
import contextlib
import random
import sys
import threading

from witness import probe


def generator():
    try:
        yield probe()
        yield probe()
    except KeyError:
        yield probe()
    finally:
        probe()


def delegate():
    yield from generator()


async def child():
    probe()
    await asyncio.sleep(0)
    probe()


async def parent():
    await child()
    await asyncio.gather(child(), child())


class Shape:
    probe()

    def __init__(self):
        probe()

    def __del__(self):
        probe()

    @property
    def area(self):
        def nested():
            return probe(self)
        return nested()


@contextlib.contextmanager
def manager():
    probe()
    yield
    probe()


def exceptions():
    try:
        with manager():
            pass
        raise ValueError(probe())
    except ValueError:
        probe()
    finally:
        probe()


def descend(depth):
    return descend(depth - 1) if depth else probe()


class Name(str):
    pass


def odd_names():
    for name in "größe", "函数", "𐐷𐐷", "a;b\\c\td", Name("subclass"), Name("sübclass"):
        code = compile("probe()", "file", "exec").replace(co_name=name, co_filename=name + ".py")
        exec(code.replace(co_qualname=name) if sys.version_info >= (3, 11) else code)


def reused_addresses():
    """Each function is freed before the next is made, and differs from it in one respect."""
    addresses = set()
    for i in range(48):
        name, file, gap, start = (i >> bit & 1 for bit in range(4))
        source = "\n" * start + f"def f{name}():\n" + "\n" * gap + "  probe()"
        names = {"probe": probe}
        exec(compile(source, f"generated_{file}_by_a_template.py", "exec"), names)
        addresses.add(id(names[f"f{name}"].__code__))
        names.pop(f"f{name}")()
    assert len(addresses) < 48


def random_lines(seed):
    """Steps between lines that are long, short and backward, and lines of many instructions."""
    choose = random.Random(seed).choice
    statements = ["probe()", "x = [" + "x, " * 150 + "probe()]", "probe(\n\n[x,\nprobe()]\n)",
                  "for x in range(2):\n  probe()", "x = (probe()\nif\nprobe() else 0)",
                  "try:\n  1 / 0\n except Exception:\n  probe()"]
    body = "".join("\n" * choose([1, 1, 2, 3, 40, 130, 300, 5000]) + " " + choose(statements)
                   for _ in range(12))
    exec(compile(f"def f(x):{body}\nf(0)", f"random{seed}.py", "exec"), {"probe": probe})


def tracer(frame, event, argument):
    probe()
    return tracer


def main():
    list(delegate())
    for _ in delegate():
        pass
    # This version loses the callers while it throws through a delegate.
    thrown = generator() if sys.version_info[1] == 9 else delegate()
    next(thrown)
    thrown.throw(KeyError)
    thrown.close()
    asyncio.run(parent())
    Shape().area
    [probe() for _ in range(2)]
    sorted([1], key=lambda x: probe())
    exceptions()
    sys.settrace(tracer)
    list(map(lambda x: x, [1]))
    sys.settrace(None)
    descend(250)
    odd_names()
    reused_addresses()
    for seed in range(5):
        random_lines(seed)
    threads = [threading.Thread(target=descend, args=(depth,)) for depth in (1, 2, 20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    atexit.register(exceptions)


main()
