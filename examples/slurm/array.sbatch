#!/bin/bash
# A study, as one job for each line of a file of commands:
#   diin study uray --seeds 0 1 2 --print-commands > commands.txt
#   sbatch --gpus=1 --array=1-$(wc -l < commands.txt) array.sbatch commands.txt
# Each run saves itself five minutes before the time limit. Repeat both commands to go on.
#SBATCH --cpus-per-task=4 --mem=16G
#SBATCH --time=12:00:00 --signal=B:TERM@300

eval "exec $(sed -n "${SLURM_ARRAY_TASK_ID}p" "$1")"
