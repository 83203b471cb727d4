"""`serve`."""

import gc
import logging
import signal
import sys
from argparse import Namespace

import diin_tf
from diin_data.progress import log
from diin_tf.cli.predicting import open_model
from diin_tf.serve.access import is_loopback
from diin_tf.serve.app import create_app
from diin_tf.serve.running import api_key, listen, server_for, url_of

_SWITCH_SECONDS = 0.0005  # Python's 5 ms would hold up a short request many times over


def serve(arguments: Namespace) -> None:
    key = api_key()
    with listen(arguments.host, arguments.port, key) as listener:  # fails before the slow part
        # While it loads, and again once uvicorn has answered what it accepted.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        model = open_model(arguments)
        model.predict([("A dog runs.\n\nA cat sleeps.", "An animal moves.")])  # the slow first call
        app = create_app(model, diin_tf.__version__, key, is_loopback(listener.getsockname()[0]))
        log.info(f"Serving {model.name} at {url_of(listener)}")
        log.setLevel(logging.ERROR)  # warnings and progress are about users' text
        gc.freeze()
        sys.setswitchinterval(_SWITCH_SECONDS)
        server_for(app).run([listener])
