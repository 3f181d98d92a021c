#!/bin/sh
# One worker on a node of its own, until it has been idle for a while:
#   sbatch [OPTIONS] tune-worker.sbatch tune-worker --server HOST:PORT --idle-exit 5m ...
# `tunectl workers start --slurm N` queues this script.

#SBATCH --job-name=tune-worker
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --signal=B:TERM@120

# --exclusive grants every CPU but not the memory, which --mem=0 does. The warning of the time limit
# goes to this process alone, so it must become the worker, which then finishes its trial.
exec "$@"
