"""`python -m tests.doc_tables` rewrites the tables of `docs/experiments.md` from the code."""

import re

from benchmarks.paths import ROOT
from diin_tf.cli.listing import experiments_table, settings_table
from diin_tf.experiments import EXPERIMENTS, find
from diin_tf.experiments.settings import Settings

PAGE = ROOT / "docs" / "experiments.md"


def _table(name):
    if name == "experiments":
        return experiments_table(EXPERIMENTS.values(), "github")
    lines = settings_table(find(name), "github").splitlines()
    shared = 0 if name == "diin" else len(Settings.model_fields)
    return "\n".join(lines[:2] + lines[2 + shared :])


def updated():
    def compact(table):
        return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", table))

    return re.sub(
        r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{compact(_table(found[2]))}\n{found[3]}",
        PAGE.read_text(),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(updated())
