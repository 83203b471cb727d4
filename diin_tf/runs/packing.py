"""`python -m diin_tf.runs.packing RUN FOLDER` packs a best model, as for `pretrained`."""

import argparse
from pathlib import Path

from diin_data.files import replacing, writing_to
from diin_tf.errors import UserError
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.models import load_best_model
from diin_tf.runs.packed_weights import pack_weights
from keras_models.structure import stored_weights


def pack_run(run: RunFolder, packed: RunFolder) -> None:
    if packed.best_model_path.exists() or packed.checkpoint_path.exists():
        raise UserError(f"{packed.path} holds a run; choose another folder")
    featuriser = run.featuriser()
    weights = stored_weights(load_best_model(run, featuriser))
    with replacing(packed.packed_weights_path) as partial:
        pack_weights({name: weight.numpy() for name, weight in weights.items()}, partial)
    packed.write_vocabulary(featuriser.vocabulary)
    packed.graph_path.unlink(missing_ok=True)  # it belonged to an earlier model
    parent = run.record.init_from and Path(run.record.init_from).name  # a path may be private
    changes = {"runtime": "keras", "int8": False, "init_from": parent}
    packed.write_record(run.record.model_copy(update=changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    try:
        with writing_to(arguments.folder):
            pack_run(RunFolder(arguments.run), RunFolder(arguments.folder))
    except UserError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
