"""Progress as it stands in a log file."""

import logging
import re
import sys

import pytest
from tqdm import tqdm

from diin_data.progress import log, progress_bar


@pytest.fixture
def written(capsys, caplog):
    caplog.set_level(logging.INFO, log.name)
    return lambda: re.sub(r"\d\d:\d\d|\?", "TIME", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("total", "lines"),
    [
        (2, ["0/2 [TIME<TIME]", "1/2 [TIME<TIME]", "2/2 [TIME<TIME]"]),
        (1, ["0/1 [TIME<TIME]", "1/1 [TIME<TIME]", "2 [TIME]"]),
        (None, ["0 [TIME]", "1 [TIME]", "2 [TIME]"]),
    ],
)
def test_a_log_gets_plain_lines_with_the_time_left_only_where_it_is_known(total, lines, written):
    with progress_bar("Training", total=total, delay=0, mininterval=0, miniters=1) as bar:
        bar.update()
        bar.update()
    assert written() == "".join(f"Training: {line}\n" for line in lines)


def test_a_message_between_nested_bars_brings_no_control_characters(written):
    with progress_bar("Training", delay=0), progress_bar("Scoring", delay=0):
        tqdm.write("A message", file=sys.stderr)
    assert set(written().split("\n")) == {
        "Training: 0 [TIME]",
        "Scoring: 0 [TIME]",
        "A message",
        "",
    }
