"""Two ranks swap ten arrays and one object."""

import array

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
numbers = array.array("i", [world.rank])
for _ in range(10):
    world.Sendrecv_replace(numbers, peer)
    world.Allreduce(MPI.IN_PLACE, numbers)
request = world.isend("hello", peer)
print(world.recv(source=peer), numbers[0], flush=True)
request.wait()
