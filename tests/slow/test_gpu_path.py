"""What can be checked of GPUs and clusters on a CPU."""

import os
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock, PropertyMock, patch

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import diin_tf
from benchmarks import gpu, gpu_step
from benchmarks.paths import ROOT
from benchmarks.samples import narrow, random_batch
from diin_tf.engine import process
from diin_tf.engine.devices import Cluster, choose_gpus
from diin_tf.engine.step import TrainingStep
from diin_tf.errors import UserError
from diin_tf.experiments import find
from diin_tf.runs.models import build_model
from keras_models.structure import sublayers
from tests.helpers import diin, eagerly


def test_exporting_leaves_a_loaded_model_on_its_own_kernels(trained, tmp_path):
    with patch.object(Cluster, "on_gpu", PropertyMock(return_value=True), create=True):
        predictor = diin_tf.load(trained("infersent-snli"))
    predictor.export(tmp_path / "export")
    layers = [layer for _, layer in sublayers(predictor.network)]
    assert {layer.use_cudnn for layer in layers if isinstance(layer, keras.layers.LSTM)} == {"auto"}


def narrow_settings(name):
    return find(name).settings.changed(dict(word.split("=") for word in narrow(name)))


@eagerly
def test_a_gpu_that_tensorflow_cannot_use_is_pointed_out_once(toy, tmp_path, monkeypatch):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: NVIDIA A100'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for hidden, warnings in (("-1", 0), ("0", 1)):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
        process.warn_of_unused_gpu.cache_clear()
        result = diin(*toy.command("gru-single", tmp_path / "run", 1))
        assert result.err.count('pip install "tensorflow[and-cuda]"') == warnings


@pytest.mark.parametrize("tf32", [False, True])
def test_training_uses_tf32_only_when_asked(tf32, toy, tmp_path, monkeypatch):
    class Seen(Exception):
        pass

    def step(*_):
        raise Seen(tf.config.experimental.tensor_float_32_execution_enabled())

    monkeypatch.setattr(TrainingStep, "__call__", step)
    with pytest.raises(Seen, match=str(tf32)):
        toy.train("gru-single", tmp_path, **({"tf32": True} if tf32 else {}))
    assert not tf.config.experimental.tensor_float_32_execution_enabled()


@pytest.mark.parametrize(
    ("devices", "visible", "communication"),
    [(None, None, "NCCL"), (["GPU:1"], [1], "NCCL"), (["CPU:0"], [], "AUTO")],
)
def test_workers_with_gpus_ask_for_nccl_and_heed_devices(
    devices, visible, communication, monkeypatch
):
    gpus = [SimpleNamespace(name=f"/physical_device:GPU:{i}", number=i) for i in range(2)]
    seen = {"visible": None}

    def strategy(communication_options):
        seen["communication"] = communication_options.implementation.name

    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: gpus)
    monkeypatch.setattr(
        tf.config,
        "set_visible_devices",
        lambda chosen, _: seen.update(visible=[g.number for g in chosen]),
    )
    monkeypatch.setattr(
        tf.config, "get_visible_devices", lambda _: seen["visible"] if devices else gpus
    )
    monkeypatch.setattr(tf.distribute, "MultiWorkerMirroredStrategy", strategy)
    choose_gpus(devices)
    Cluster.join(MagicMock(), {})
    assert seen == {"visible": visible, "communication": communication}
    for wrong in (["GPU:2"], ["CPU:0", "GPU:0"], ["CPU:1"]):
        with pytest.raises(UserError):
            choose_gpus(wrong)


def test_a_gpu_memory_limit_is_kept():
    fresh, gpu = context.Context(), tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
    fresh._physical_devices, fresh._visible_device_list = [gpu], [gpu]
    fresh._memory_growth_map, fresh._pluggable_devices = {gpu: None}, []
    with patch.object(context, "context", lambda: fresh):
        limit = tf.config.LogicalDeviceConfiguration(memory_limit=1024)
        tf.config.set_logical_device_configuration(gpu, [limit])
        process.start_tensorflow()
    (device,) = fresh.config.gpu_options.experimental.virtual_devices
    assert device.memory_limit_mb == [1024]


@pytest.mark.parametrize(("majors", "warns"), [([12], False), ([12, 13], True)])
def test_two_builds_of_cudnn_in_one_folder_are_pointed_out(majors, warns, tmp_path):
    for major in majors:
        (folder := tmp_path / f"nvidia_cudnn_cu{major}-9.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: nvidia-cudnn-cu{major}\nVersion: 9\n")
    with patch.object(sys, "path", [str(tmp_path)]), patch.object(process, "log") as log:
        process.warn_of_mixed_cuda()
    assert log.warning.called == warns


def test_a_gpus_step_is_a_few_compiled_calls():
    settings = narrow_settings("diin").changed({"dense_blocks": 1})
    compiled, plain = (
        gpu_step.count_launches(gpu_step.traced_step(settings, on_gpu), loop_runs=2)
        for on_gpu in (True, False)
    )
    assert compiled["compiled"] == 2 * 2 + 2  # each micro-batch and its sum; penalties; the update
    assert compiled["nodes"] < plain["nodes"] / 5


def test_only_a_gpu_without_xla_gets_cudnn():
    settings = narrow_settings("cafe-bilstm")
    model = build_model(settings, settings.featuriser(), 4)
    directions = model.lstm.forward_layer, model.lstm.backward_layer
    assert [lstm.use_cudnn for lstm in directions] == [False, False]
    model.choose_kernels(on_gpu=True, xla=True)
    assert [lstm.use_cudnn for lstm in directions] == [False, False]
    model.choose_kernels(on_gpu=True, xla=False)
    assert [lstm.use_cudnn for lstm in directions] == ["auto", "auto"]


@pytest.mark.parametrize("name", ["diin", "diin-chars-autoencoded", "cafe"])
def test_models_do_not_depend_on_kerass_image_data_format(name):
    settings, logits = narrow_settings(name), []
    for data_format in ("channels_first", "channels_last"):  # the last one is the default
        keras.config.set_image_data_format(data_format)
        try:
            model = build_model(settings, settings.featuriser(), 4)
            logits.append(model(random_batch(model, [(5, 3)], np.random.default_rng(0))))
        finally:
            keras.config.set_image_data_format("channels_last")
    np.testing.assert_array_equal(*logits)


def test_the_slurm_examples_start_the_right_commands(tmp_path):
    """`scripts/check_slurm.sh` runs them on a real Slurm."""
    tools = {"srun": 'shift; exec "$@"', "diin": 'printf "%s\\n" "$DIIN_WORKERS" "$@"'}
    for name, script in tools.items():
        (tool := tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        tool.chmod(0o755)
    (commands := tmp_path / "commands.txt").write_text("false\ndiin train 'two  spaces *'\n")
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "SLURM_ARRAY_TASK_ID": "2"}

    def job(name, *words):
        command = ["bash", ROOT / "examples/slurm" / name, *words]
        return subprocess.check_output(command, env=env, text=True).splitlines()

    assert job("workers.sbatch", "diin", "a b") == ["slurm", "train", "diin", "a b"]
    assert job("array.sbatch", commands) == ["", "train", "two  spaces *"]


def test_the_gpu_check_runs_on_two_logical_devices(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["gpu", "--logical-cpus", "2", "--narrow", "gru-single"])
    gpu.main()
    assert "CPU:0, CPU:1" in capsys.readouterr().out
