"""One thread keeps the GIL on one line, while another wants it after each short sleep."""

import threading
import time


def hog():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        sum(range(300000))  # holds it


def ticker():
    while thread.is_alive():
        time.sleep(0.0001)  # waits for it


thread = threading.Thread(target=hog)
thread.start()
ticker()
