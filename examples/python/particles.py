"""An mpi4py program in which one rank keeps the others waiting.

    nacre record mpirun -n 2 python3 particles.py [STEPS]
    nacre report
"""

import random
import sys

from mpi4py import MPI

world = MPI.COMM_WORLD


def move(particles):
    for _ in range(100):
        for i, x in enumerate(particles):
            particles[i] = x + random.uniform(-1e-6, 1e-6)


def collide(particles):
    crowd = [x for x in particles if abs(x) < 0.1]
    close = 0
    for a in crowd:
        for b in crowd:
            close += abs(a - b) < 1e-4  # Every pair: the cost is quadratic.
    return close


def total_energy(particles):
    return world.allreduce(sum(x * x for x in particles))


def main(steps):
    # All ranks have as many particles, but those of rank 1 are crowded together.
    spread = 0.1 if world.rank == 1 else 1.0
    particles = [random.uniform(-spread, spread) for _ in range(700)]
    for _ in range(steps):
        move(particles)
        collide(particles)
        energy = total_energy(particles)
    if world.rank == 0:
        print(f"energy {energy:.1f}")


main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
