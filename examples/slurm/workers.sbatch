#!/bin/bash
# One run on several nodes. The arguments are those of `diin train`:
#   sbatch --gpus-per-node=4 workers.sbatch diin --data-dir /shared/data --run-dir /shared/runs/diin
# The run saves itself five minutes before the time limit. Submit it again to go on.
#SBATCH --nodes=2 --ntasks-per-node=1 --cpus-per-task=16 --mem=64G
#SBATCH --time=12:00:00 --signal=TERM@300

export DIIN_WORKERS=slurm
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" diin train "$@"
