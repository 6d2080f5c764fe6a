"""Packs a run as an input for run.c, without the names of its host and folders.

Usage: pack_run.py RUN OUTPUT_NUMBER [MOST_BYTES_A_STREAM] > inputs/run/NAME
"""

import collections
import pathlib
import re
import socket
import struct
import sys

BLOCK, CHUNK_MAGIC, PIECE = 4096, 0x4b4e4843, b"\xfe\xed"
CHUNK = struct.Struct("<IIIIQQ")
RELEASED_KEY = b"49ee624cabae5fa361267eeb685e57fd94544e26"


def anonymous(definitions):
    """Every module that has a key gets the symbols of the released run's program."""
    definitions = re.sub(rb"(?:/[\w.+-]+)+/", b"/", definitions)
    definitions = re.sub(rb"\0[0-9a-f]{16,}(?=\0)", b"\0" + RELEASED_KEY, definitions)
    return definitions.replace(socket.gethostname().encode(), b"host")


def pack_log(log, most_bytes):
    streams, last_ticks, at = collections.defaultdict(bytes), 0, BLOCK
    while at < len(log):
        magic, stream, _, size, used, ticks = CHUNK.unpack_from(log, at)
        if magic == CHUNK_MAGIC:
            streams[(stream + 1) % 2**32] += log[at + CHUNK.size:at + used]
            last_ticks = max(last_ticks, ticks)
        at += size or BLOCK
    ending, rank, size, uses_mpi, reached_limit = struct.unpack_from("<12xI24xiiII", log)
    head = struct.pack("<4BQ", ending, rank + 1, size + 1, uses_mpi | reached_limit << 1,
                       last_ticks)
    pieces = [anonymous(streams.pop(0)), *(streams[key][:most_bytes] for key in sorted(streams))]
    return PIECE + b"L" + head + b"".join(PIECE + b"S" + piece for piece in pieces)


def main(run, output, most_bytes=4000):
    logs = sorted(pathlib.Path(run).glob("logs/*.log"))
    sys.stdout.buffer.write(bytes([int(output)]) + b"".join(
        pack_log(log.read_bytes(), int(most_bytes)) for log in logs))


if __name__ == "__main__":
    main(*sys.argv[1:])
