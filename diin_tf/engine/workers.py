"""Where the workers of a run are, as `TF_CONFIG` or Slurm says. Needs no TensorFlow."""

import json
import os
import re
import subprocess
from dataclasses import dataclass

from diin_tf.errors import UserError

# Jobs that share a node get different ports, all below those that Linux hands out by itself.
_FIRST_PORT, _PORTS_OF_A_JOB, _JOBS = 20_000, 16, 750


@dataclass(frozen=True)
class Workers:
    """Each worker's `host:port`, with the chief's first, and which of them this process is."""

    addresses: tuple[str, ...]
    index: int

    @classmethod
    def find(cls) -> "Workers | None":
        """Slurm is used only when asked for, since a step's tasks may be separate runs."""
        if source := os.environ.get("DIIN_WORKERS"):
            if source != "slurm":
                raise UserError(f"DIIN_WORKERS can only be slurm, not {source!r}")
            return _from_slurm()
        return _from_tf_config(text) if (text := os.environ.get("TF_CONFIG")) else None

    @property
    def others(self) -> set[int]:
        return set(range(len(self.addresses))) - {self.index}

    def host_and_port(self, index: int) -> tuple[str, int]:
        host, _, port = self.addresses[index].rpartition(":")
        return host.strip("[]"), int(port)

    def name(self, index: int) -> str:
        return f"worker {index} ({self.addresses[index]})"

    def environment(self) -> dict[str, str]:
        """What TensorFlow needs to reach them. Only gRPC reads `no_grpc_proxy`."""
        task = {"type": "worker", "index": self.index}
        hosts = [self.host_and_port(index)[0] for index in range(len(self.addresses))]
        unproxied = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy", ""))  # noqa: SIM112
        return {
            "TF_CONFIG": json.dumps({"cluster": {"worker": self.addresses}, "task": task}),
            "no_grpc_proxy": ",".join(filter(None, [*hosts, "localhost", unproxied])),
        }


def _from_tf_config(text: str) -> Workers:
    try:
        config = json.loads(text)
        if not {"cluster", "task"} <= set(config):
            raise ValueError('it needs "cluster" and "task"')
        cluster, task = config["cluster"], config["task"]
        tasks = {
            (kind, index): address
            for kind in ("chief", "worker")
            for index, address in enumerate(cluster.get(kind, []))
        }
        for address in (addresses := tuple(tasks.values())):
            if not re.fullmatch(r".+:\d+", address) or not 0 < int(address.split(":")[-1]) < 2**16:
                raise ValueError(f"{address!r} is not HOST:PORT")
            if addresses.count(address) > 1:
                raise ValueError(f"two workers have the address {address}")
        if (own := (task.get("type"), int(task.get("index", 0)))) not in tasks:
            raise ValueError(f"the task {json.dumps(task)} is none of its {len(tasks)} workers")
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"TF_CONFIG does not describe a cluster: {error}") from error
    return Workers(addresses, list(tasks).index(own))


def _from_slurm() -> Workers | None:
    """A worker for each task of this step.

    TensorFlow's `SlurmClusterResolver` fails without GPUs, and takes node10 for the first of
    node[9-10].
    """
    if "SLURM_STEP_NODELIST" not in os.environ:
        raise UserError("DIIN_WORKERS=slurm needs a command that srun has started")
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.environ["SLURM_STEP_TASKS_PER_NODE"])
    counts = [int(tasks) for tasks, nodes in groups for _ in range(int(nodes or 1))]
    if counts == [1]:
        return None
    command = ["scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]]
    try:
        hosts = subprocess.check_output(command, encoding="utf-8").split()
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(f"DIIN_WORKERS=slurm needs scontrol ({error}); or set TF_CONFIG") from error
    port = _FIRST_PORT + int(os.environ["SLURM_JOB_ID"]) % _JOBS * _PORTS_OF_A_JOB
    addresses = tuple(
        f"{host}:{port + task}"
        for host, count in zip(hosts, counts, strict=True)
        for task in range(count)
    )
    node, task = int(os.environ["SLURM_NODEID"]), int(os.environ["SLURM_LOCALID"])
    return Workers(addresses, sum(counts[:node]) + task)
