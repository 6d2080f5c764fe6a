"""Sleeps in a subinterpreter, on the main thread and on another."""

import importlib
import sys
import threading

interpreters = importlib.import_module(
    "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")


def outer():
    interpreter = interpreters.create()
    interpreters.run_string(interpreter, "import time\ndef inner(): time.sleep(1e-6)\ninner()")
    interpreters.destroy(interpreter)


outer()
thread = threading.Thread(target=outer)
thread.start()
thread.join()
