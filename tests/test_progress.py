"""Progress as it stands in a log file."""

import logging
import re

import pytest

from preprocessing.progress import log, progress_bar


@pytest.mark.parametrize(
    ("total", "line"),
    [(3, r"Training: \d/3 \[[\d:]+<[\d:?]+\]"), (None, r"Training: \d \[[\d:]+\]")],
)
def test_a_log_gets_plain_lines_and_no_time_left_without_a_total(total, line, capsys, caplog):
    caplog.set_level(logging.INFO, log.name)
    with progress_bar("Training", total=total, delay=0, mininterval=0, miniters=1) as bar:
        for _ in range(3):
            bar.update()
    assert re.fullmatch(f"({line}\n){{4}}", capsys.readouterr().err)
