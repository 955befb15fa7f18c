"""The files of mfsr and uwtdenoise, whose graphs are written for one neighbour."""

import pytest

pytest.importorskip("safetensors")

from dataclasses import replace

import numpy as np

from upres.model import cli, files
from upres.model.evaluate import Evaluator
from upres.model.graph import Graph, ModelError


def denoiser():
    """Its encoder also reads the centre, and has frame biases."""
    normal = np.random.default_rng(0).normal
    graph = Graph()
    add = graph.append
    y = add("y_cells", "space_to_depth", add("y", "input", planes=1), block=2)
    add("rest", "input", planes=6, subsampling=2)
    neighbour = add("neighbour", "input", planes=10, subsampling=2)
    add("cells", "pointwise", neighbour)
    both = add("both", "concat", neighbour, "rest")
    add("pool", "conv", both, weight=normal(0, 1, (4, 16, 3, 3)), add=y, frame_bias=0, activation="relu")
    graph.outputs = [
        add("luma", "depth_to_space", "pool", block=2),
        add("chroma", "conv", "pool", weight=normal(0, 1, (2, 4, 1, 1))),
    ]
    return files.Network(graph, 1, "yuv420", "centred", "uwtdenoise", {"pool": "pool"})


def test_the_pool_is_the_sum_of_each_pictures_neighbours():
    graph, normal = denoiser().graph, np.random.default_rng(1).normal
    centre, biases = (normal(size=(2, 1, 4, 6)), normal(size=(2, 6, 2, 3))), normal(size=(2, 4))
    neighbours = normal(size=(3, 2, 10, 2, 3))
    singly = [Evaluator(graph)(*centre, each, frame_biases=biases) for each in neighbours]
    pooled = Evaluator(graph, "pool")(*centre, np.concatenate(neighbours), frame_biases=biases)
    for found, parts in zip(pooled, zip(*singly, strict=True), strict=True):
        np.testing.assert_allclose(found, sum(parts), atol=1e-4)


def test_show_gives_the_cost_of_a_neighbour(tmp_path, capsys):
    files.save(denoiser(), tmp_path / "net.safetensors")
    cli.main(["show", str(tmp_path / "net.safetensors")])
    shown = capsys.readouterr().out
    assert all(fact in shown for fact in ("uwtdenoise", " 2 multiply-adds", "each adds 144 multiply")), shown


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kind": "mfsr"}, "the input planes have"),
        ({"kind": "other"}, "kind is other"),
        ({"scale": 2}, "scale is 2"),
        ({"samples": "unit"}, "samples is unit"),
        ({"metadata": {}}, "pool is None"),
        ({"metadata": {"pool": "y_cells"}}, "pool is y_cells"),
        ({"metadata": {"pool": "cells"}}, "node both reads a neighbour's nodes after cells"),
        ({"metadata": {"pool": "chroma"}}, "the output luma is a neighbour's"),
    ],
)
def test_a_model_that_the_filter_would_refuse_is_not_saved(changes, cause, tmp_path):
    with pytest.raises(ModelError, match=cause):
        files.save(replace(denoiser(), **changes), tmp_path / "net.safetensors")


def test_a_layer_without_padding_is_not_saved(tmp_path):
    model = denoiser()
    model.graph.nodes = [replace(n, padding="none") if n.name == "pool" else n for n in model.graph.nodes]
    with pytest.raises(ModelError, match="pool has no padding"):
        files.save(model, tmp_path / "net.safetensors")
