"""Writes OTF2 traces whose every timestamp a test has chosen. One tick is a microsecond."""

import contextlib
import random

import _otf2 as otf2

TICK = 1e-6
WORLD = 0
NO_ROOT = 0xFFFFFFFF


class Location:
    """A thread, with a clock that its methods move on.

    A record is the name of an OTF2 event and then its arguments: ("MpiSend", peer, WORLD, tag, 8).
    """

    def __init__(self, trace):
        self.trace = trace
        self.now = 0
        self.records = []

    def add(self, *record):
        self.records.append((self.now, *record))

    def enter(self, name):
        self.add("Enter", self.trace.region(name))

    def leave(self, name):
        self.add("Leave", self.trace.region(name))

    @contextlib.contextmanager
    def inside(self, name):
        self.enter(name)
        yield self
        self.leave(name)

    def call(self, name, until, start=(), end=()):
        """A call from now until a time, with records at its two ends."""
        with self.inside(name):
            for record in start:
                self.add(*record)
            assert until >= self.now
            self.now = until
            for record in end:
                self.add(*record)
        return self

    def work(self, name, ticks):
        return self.call(name, self.now + ticks)

    def send(self, peer, until, tag=0, size=8, name="MPI_Send", communicator=WORLD):
        return self.call(name, until, start=[("MpiSend", peer, communicator, tag, size)])

    def receive(self, peer, until, tag=0, size=8, communicator=WORLD):
        return self.call("MPI_Recv", until, end=[("MpiRecv", peer, communicator, tag, size)])

    def isend(self, peer, request, tag=0, size=8):
        return self.call("MPI_Isend", self.now + 1,
                         start=[("MpiIsend", peer, WORLD, tag, size, request)])

    def irecv(self, request):
        return self.call("MPI_Irecv", self.now + 1, start=[("MpiIrecvRequest", request)])

    def collective(self, name, until, root=NO_ROOT, sent=8, received=8, communicator=WORLD):
        operation = getattr(otf2, "COLLECTIVE_OP_" + name[4:].upper())
        return self.call(name, until, start=[("MpiCollectiveBegin",)],
                         end=[("MpiCollectiveEnd", operation, communicator, root, sent, received)])


class Trace:
    """Ranks of one thread each, to which more threads, groups, communicators and windows can be
    added. trace[rank] is a rank's first thread."""

    def __init__(self, ranks):
        self.threads = [[Location(self)] for _ in range(ranks)]
        self.hosts = ["node"] * ranks
        self.clocks = [lambda time: time] * ranks  # from true time to what each rank writes
        self.regions = {}
        self.groups = [list(range(ranks))]
        self.communicators = [0]
        self.windows = []

    def __getitem__(self, rank):
        return self.threads[rank][0]

    def __iter__(self):
        return (threads[0] for threads in self.threads)

    def region(self, name):
        return self.regions.setdefault(name, len(self.regions))

    def thread(self, rank):
        self.threads[rank].append(Location(self))
        return self.threads[rank][-1]

    def group(self, ranks):
        self.groups.append(list(ranks))
        return len(self.groups) - 1

    def communicator(self, ranks):
        self.communicators.append(self.group(ranks))
        return len(self.communicators) - 1

    def window(self, communicator=WORLD):
        self.windows.append(communicator)
        return len(self.windows) - 1

    def team(self):
        """An id for the records of OpenMP teams."""
        self.communicators.append(None)
        return len(self.communicators) - 1

    def start(self):
        """All ranks enter main, and leave MPI_Init at 10."""
        for rank in self:
            rank.enter("main")
            rank.call("MPI_Init", 10)
        return self

    def finish(self):
        end = max(rank.now for rank in self) + 10
        for rank in self:
            rank.call("MPI_Finalize", end)
            rank.leave("main")
        return self

    def locations(self):
        return [(thread << 32 | rank, rank, location) for rank, threads in enumerate(self.threads)
                for thread, location in enumerate(threads)]

    def write(self, folder):
        """Returns the anchor file."""
        archive = otf2.Archive_Open(str(folder), "traces", otf2.FILEMODE_WRITE, 1 << 18, 1 << 20,
                                    otf2.SUBSTRATE_POSIX, otf2.COMPRESSION_NONE)
        flush = otf2.FlushCallbacks(pre_flush=lambda *_: otf2.FLUSH, post_flush=None)
        otf2.Archive_SetFlushCallbacks(archive, flush, None)
        otf2.Archive_SetSerialCollectiveCallbacks(archive)
        otf2.Archive_OpenEvtFiles(archive)
        otf2.Archive_OpenDefFiles(archive)
        for number, rank, location in self.locations():
            writer = otf2.Archive_GetEvtWriter(archive, number)
            for time, kind, *arguments in location.records:
                getattr(otf2, "EvtWriter_" + kind)(
                    writer, None, round(self.clocks[rank](time)), *arguments)
            otf2.Archive_CloseEvtWriter(archive, writer)
            otf2.Archive_CloseDefWriter(archive, otf2.Archive_GetDefWriter(archive, number))
        otf2.Archive_CloseEvtFiles(archive)
        otf2.Archive_CloseDefFiles(archive)
        self.define(otf2.Archive_GetGlobalDefWriter(archive))
        otf2.Archive_Close(archive)
        return folder / "traces.otf2"

    def define(self, writer):
        strings = {}

        def write(kind, *arguments):
            getattr(otf2, "GlobalDefWriter_Write" + kind)(writer, *arguments)

        def text(words):
            if words not in strings:
                write("String", strings.setdefault(words, len(strings)), words)
            return strings[words]

        none, empty = 0xFFFFFFFF, text("")
        write("ClockProperties", round(1 / TICK), 0, 0, otf2.UNDEFINED_TIMESTAMP)
        hosts = sorted(set(self.hosts))
        for number, host in enumerate(hosts):
            write("SystemTreeNode", number, text(host), text("node"), none)
        for rank, host in enumerate(self.hosts):
            write("LocationGroup", rank, text(f"rank {rank}"), otf2.LOCATION_GROUP_TYPE_PROCESS,
                  hosts.index(host), none)
        for number, rank, location in self.locations():
            write("Location", number, text("thread"), otf2.LOCATION_TYPE_CPU_THREAD,
                  len(location.records), rank)
        for name, number in self.regions.items():
            write("Region", number, text(name), text(name), empty, otf2.REGION_ROLE_FUNCTION,
                  otf2.PARADIGM_USER, otf2.REGION_FLAG_NONE, empty, 0, 0)
        for number, members in enumerate(self.groups):
            write("Group", number, empty, otf2.GROUP_TYPE_COMM_GROUP, otf2.PARADIGM_MPI,
                  otf2.GROUP_FLAG_NONE, members)
        write("Group", len(self.groups), empty, otf2.GROUP_TYPE_COMM_LOCATIONS, otf2.PARADIGM_MPI,
              otf2.GROUP_FLAG_NONE, self.groups[0])
        for number, group in enumerate(self.communicators):
            write("Comm", number, empty, none if group is None else group, none,
                  otf2.COMM_FLAG_NONE)
        for number, communicator in enumerate(self.windows):
            write("RmaWin", number, text("window"), communicator, otf2.RMA_WIN_FLAG_NONE)


class CountingTrace(Trace):
    """It defines one counter, as metric 0."""

    def define(self, writer):
        super().define(writer)
        name = 1000
        otf2.GlobalDefWriter_WriteString(writer, name, "joules")
        otf2.GlobalDefWriter_WriteMetricMember(
            writer, 0, name, name, otf2.METRIC_TYPE_OTHER, otf2.METRIC_ACCUMULATED_START,
            otf2.TYPE_DOUBLE, otf2.BASE_DECIMAL, 0, name)
        otf2.GlobalDefWriter_WriteMetricClass(writer, 0, [0], otf2.METRIC_ASYNCHRONOUS,
                                              otf2.RECORDER_KIND_CPU)


def parallel_region(threads, team, body, name="!$omp parallel"):
    """threads[0] forks. Each thread runs body(number, thread), and meets the others at the end."""
    master = threads[0]
    master.add("ThreadFork", otf2.PARADIGM_OPENMP, len(threads))
    fork = master.now
    for number, thread in enumerate(threads):
        thread.now = max(thread.now, fork) + 1 + number
        thread.add("ThreadTeamBegin", team)
        thread.enter(name)
        body(number, thread)
    end = max(thread.now for thread in threads) + 2
    for thread in threads:
        thread.call("!$omp implicit barrier", end)
        thread.leave(name)
        thread.add("ThreadTeamEnd", team)
    master.now += 3
    master.add("ThreadJoin", otf2.PARADIGM_OPENMP)


class RandomProgram:
    """Simulates a seeded mix of computation and communication in which no effect precedes its
    cause. A message takes at least `latency` ticks."""

    def __init__(self, seed, ranks, threads=1, latency=3):
        self.random = random.Random(seed)
        self.latency = latency
        self.trace = Trace(ranks).start()
        self.ranks = list(self.trace)
        self.communicators = [(WORLD, list(range(ranks)))]
        for _ in range(2):
            members = self.random.sample(range(ranks), self.random.randint(2, ranks))
            self.communicators.append((self.trace.communicator(members), members))
        for rank in range(ranks):
            for _ in range(threads - 1):
                self.trace.thread(rank)
        self.teams = [self.trace.team() for _ in range(threads)]

    def compute(self, location):
        with location.inside(self.random.choice(["solve", "update"])):
            location.work(self.random.choice("abc"), self.random.randint(1, 2000))

    def transfer(self):
        return self.latency + self.random.randint(0, 3)

    def message(self):
        source, target = self.random.sample(range(len(self.ranks)), 2)
        sender, receiver = self.ranks[source], self.ranks[target]
        arrival = max(sender.now, receiver.now) + self.transfer()
        if self.random.random() < 0.5:
            sender.send(target, sender.now + 1)
        else:
            sender.send(target, arrival + self.transfer(), name="MPI_Ssend")
        receiver.receive(source, arrival)

    def ring(self):
        count = len(self.ranks)
        sent = [rank.now + 1 for rank in self.ranks]
        for number, rank in enumerate(self.ranks):
            source = (number - 1) % count
            rank.irecv(1).isend((number + 1) % count, 2, tag=1)
            rank.call("MPI_Waitall", max(rank.now, sent[source]) + self.transfer(),
                      end=[("MpiIrecv", source, WORLD, 1, 8, 1), ("MpiIsendComplete", 2)])

    def collective(self):
        communicator, members = self.random.choice(self.communicators)
        name = self.random.choice(["MPI_Barrier", "MPI_Allreduce", "MPI_Bcast", "MPI_Reduce"])
        root = self.random.randrange(len(members))
        begins = [self.ranks[member].now for member in members]
        for number, member in enumerate(members):
            awaited, options = max(begins), {}
            if name == "MPI_Barrier":
                options = {"sent": 0, "received": 0}
            elif name == "MPI_Bcast":
                awaited = max(begins[root], begins[number])
                options = {"root": root, "sent": 8 * (number == root)}
            elif name == "MPI_Reduce":
                awaited = awaited if number == root else begins[number]
                options = {"root": root, "received": 8 * (number == root)}
            self.ranks[member].collective(name, awaited + self.transfer(),
                                          communicator=communicator, **options)

    def threads(self):
        threads = self.random.choice(self.trace.threads)
        size = self.random.randint(1, len(threads))
        parallel_region(threads[:size], self.teams[size - 1],
                        lambda _, thread: self.compute(thread))

    def run(self, steps):
        kinds = [self.message, self.message, self.ring, self.collective]
        kinds += [self.threads] * (len(self.teams) > 1)
        for _ in range(steps):
            for rank in self.ranks:
                if self.random.random() < 0.6:
                    self.compute(rank)
            self.random.choice(kinds)()
        return self.trace.finish()
