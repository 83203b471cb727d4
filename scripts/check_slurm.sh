#!/usr/bin/env bash
# Runs examples/slurm/ on a Slurm of its own, one node on loopback, and removes it afterwards.
# It needs root, this project installed for `python`, and Debian's packages:
#   apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../examples/slurm")
work=$(mktemp -d) daemons=()
cd "$work"
export SLURM_CONF=$work/slurm.conf DIIN_DATA_DIR=$work/data PATH=$work/bin:$PATH

fail() { echo "FAILED: $1" >&2; tail -n 20 ./*.log ./*.out >&2; exit 1; }

wait_until() {
  local deadline=$((SECONDS + 600))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 0.2
  done
}

is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
has_ended() { [[ -z $(squeue --noheader) ]]; }
has_logged() { grep -qs "\"step\": $2," "$1/metrics.jsonl" || has_ended; }

expect() { # JOB STATE TEXT
  wait_until has_ended
  [[ $(squeue --noheader --states=all --jobs="$1" --format=%T | sort -u) == "$2" ]] ||
    fail "job $1 is not $2"
  grep -h -m1 "$3" "slurm-$1"[._]*out || fail "job $1 did not say: $3"
}

clean_up() {
  set +e
  ((${#daemons[@]} == 3)) && scancel --partition=all && (wait_until has_ended)
  ((${#daemons[@]})) && kill "${daemons[@]}"
  wait
  rm -r "$work"
}
trap clean_up EXIT

start_slurm() {
  local node controller_port node_port
  node=$(hostname -s)
  [[ $(getent ahostsv4 "$node") == 127.* ]] || fail "the name $node must mean loopback"
  read -r controller_port node_port < <(python -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
  cat > slurm.conf <<END
ClusterName=check
SlurmctldHost=$node
SlurmctldPort=$controller_port
SlurmdPort=$node_port
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
MinJobAge=3600
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=$node CPUs=32 RealMemory=65536
PartitionName=all Nodes=ALL Default=YES
END
  mkdir state spool
  mungekey --create --keyfile=munge.key
  munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" &> munged.log &
  daemons+=($!)
  wait_until test -S munge.socket
  slurmctld -D &> slurmctld.log &
  daemons+=($!)
  slurmd -D &> slurmd.log &
  daemons+=($!)
  wait_until is_idle
}

# This `diin` notes each worker's process, so that one can be killed.
mkdir bin
cat > bin/diin <<'END'
#!/bin/sh
echo $$ > "worker-$SLURM_PROCID.pid"
exec python -m diin_tf "$@"
END
chmod +x bin/diin
python -c '
from pathlib import Path
from diin_data.synthetic import synthetic_file
lines = synthetic_file("train", Path("data")).path.read_text().splitlines(keepends=True)
Path("train.jsonl").write_text("".join(lines[:400]))
Path("dev.jsonl").write_text("".join(lines[400:430]))'
tiny=(--train train.jsonl --dev dev.jsonl --vectors none
  --set hidden_width=4 word_width=4 dense_width=4 length=12 batch_size=4 train_words=true)

two_workers() { # RUN
  sbatch --parsable --nodes=1 --ntasks-per-node=2 "$examples/workers.sbatch" sum-snli \
    --run-dir "$1" --steps 300 "${tiny[@]}" log_every=10 checkpoint_every=20
}

start_slurm

echo "Two workers, undisturbed"
expect "$(two_workers calm)" COMPLETED "on each of 2 workers"

echo "A worker is killed"
job=$(two_workers disturbed)
wait_until has_logged disturbed 30
kill -KILL "$(cat worker-1.pid)"
expect "$job" FAILED "worker 1 .* was killed"

echo "The job resumes, and gets the signal that precedes its time limit"
job=$(two_workers disturbed)
wait_until has_logged disturbed 150
scancel --signal=TERM "$job"
expect "$job" FAILED "stopped and saved"

echo "The job resumes, and ends"
expect "$(two_workers disturbed)" COMPLETED "Resuming"
python -c '
import numpy as np
calm, disturbed = (np.load(f"{run}/checkpoint.npz") for run in ("calm", "disturbed"))
names = [name for name in calm if name.startswith(("weight", "accumulator"))]
assert names and all(np.array_equal(calm[name], disturbed[name]) for name in names)
print(f"All {len(names)} arrays equal those of the undisturbed run")'

echo "A job array"
study=(diin study sum-snli --seeds 0 1 --print-commands --steps 2 "${tiny[@]}")
"${study[@]}" > commands.txt
job=$(sbatch --parsable --array="1-$(wc -l < commands.txt)" "$examples/array.sbatch" commands.txt)
expect "$job" COMPLETED "Best model"
[[ $(wc -l < commands.txt) == 2 && -z $("${study[@]}") ]] || fail "the study has runs left"
echo "Passed"
