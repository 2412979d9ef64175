"""Rank 1 does the argument's times the work in fit_model."""
import sys

from mpi4py import MPI


def resample(count):
    return [(i * 7919) % count for i in range(count)]


def fit_model(rows, times):
    total = 0.0
    for _ in range(times):
        total += sum(row * 0.5 for row in rows)
    return total


def main():
    world = MPI.COMM_WORLD
    for _ in range(60):
        rows = resample(100_000)
        world.allreduce(fit_model(rows, int(sys.argv[1]) if world.rank == 1 else 1))


main()
