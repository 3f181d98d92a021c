#!/bin/sh
# One worker on a node of its own, until it has been idle for a while:
#   sbatch [OPTIONS] tune-worker.sbatch tune-worker --server HOST:PORT --idle-exit 5m ...
# `tunectl workers start --slurm N` queues this script.

#SBATCH --job-name=tune-worker
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --requeue
#SBATCH --signal=B:TERM@120

# It asks for no memory, since sites differ in how that must be done, and the worker keeps to what it
# gets. The warning of the time limit goes to this process alone, so it must become the worker, which
# then finishes its trial.
exec "$@"
