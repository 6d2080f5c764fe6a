"""Calls C, which calls Python, twice over. The innermost both sleeps and computes."""

import ctypes
import sys
import time

library = ctypes.CDLL(sys.argv[1])
Callback = ctypes.CFUNCTYPE(ctypes.c_int)


def innermost():
    time.sleep(1e-6)
    end = time.thread_time() + 0.08
    while time.thread_time() < end:
        sum(range(400000))  # under load, a thread that reads its clock often misses ticks
    return 0


def helper():
    return library.inner_in_c(Callback(innermost))


def middle():
    return helper()


library.outer_in_c(Callback(middle))
