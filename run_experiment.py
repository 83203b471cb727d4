"""Runs an experiment by name: `python run_experiment.py demo`. Installed, it is `diin`."""

import sys

from diin_tf.cli import main

if __name__ == "__main__":
    sys.exit(main())
