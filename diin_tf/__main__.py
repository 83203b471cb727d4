import sys

from diin_tf.cli import main

sys.exit(main())
