import pytest

from diin_tf.engine.process import nested_quotas

VERSION_2 = {"jobs/cpu.max": "250000 100000\n", "jobs/mine/cpu.max": "max 100000\n"}
VERSION_1 = {
    "cpu,cpuacct/jobs/cpu.cfs_quota_us": "250000\n",
    "cpu,cpuacct/jobs/cpu.cfs_period_us": "100000\n",
    "cpu,cpuacct/jobs/mine/cpu.cfs_quota_us": "-1\n",
    "cpu,cpuacct/jobs/mine/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize(
    "groups, files",
    [("0::/jobs/mine\n", VERSION_2), ("5:memory:/jobs\n4:cpu,cpuacct:/jobs/mine\n", VERSION_1)],
)
def test_a_quota_above_the_processs_own_cgroup_counts(groups, files, tmp_path):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert nested_quotas(tmp_path) == [3]


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert nested_quotas(tmp_path) == []
