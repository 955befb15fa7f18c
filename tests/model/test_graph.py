"""Graphs, their files and their evaluation."""

import pytest

pytest.importorskip("torch")
pytest.importorskip("safetensors")

import numpy as np
import torch
from support.settings import ROOT

from luts.train import modelfile, reference
from upres.model import cli, files
from upres.model.evaluate import Evaluator
from upres.model.graph import Graph, ModelError
from upres.model.pytorch import TorchEvaluator

VECTORS = ROOT / "tests/unit/vectors"


def every_op(padding="edge", fill="edge"):
    normal = np.random.default_rng(0).normal
    graph = Graph(fill=fill)
    add = graph.append
    cells = add("cells", "space_to_depth", add("y", "input", planes=1), block=2)
    both = add("both", "concat", cells, add("uv", "input", planes=2, subsampling=2))
    first = {"weight": normal(0, 0.1, (8, 6, 5, 5)), "bias": normal(0, 1, 8), "frame_bias": 2}
    add("a", "conv", both, padding=padding, activation="centred_relu", **first)
    add("b", "conv", "a", weight=normal(0, 0.1, (8, 8, 3, 3)), padding="none", add="a", activation="silu")
    add(
        "c",
        "pointwise",
        "b",
        weight=normal(0, 1, 8),
        activation="prelu",
        slopes=normal(0, 1, 8),
        multiply="a",
    )
    add("detail", "depth_to_space", add("d", "mean", "b", "c"), block=2)
    add("chroma", "conv", "detail", weight=normal(0, 0.1, (2, 2, 3, 3)), padding="none")
    graph.outputs = [add("luma", "enlarge", "y", up=2, interpolation="cubic", a=-0.75), "chroma"]
    return files.Network(graph, 2, "yuv420", metadata={"seed": "1"}, tensors={"gauge.x": np.ones(3)})


@pytest.mark.parametrize("fill", ["edge", "reflect", "zero"])
@pytest.mark.parametrize("padding", ["zero", "edge", "reflect", "none"])
def test_numpy_and_pytorch_agree(padding, fill):
    graph, inputs = every_op(padding, fill).graph, [torch.rand(2, 1, 3, 9), torch.rand(2, 2, 2, 5)]
    biases = torch.randn(2, 10)
    ours = Evaluator(graph)(*(each.numpy() for each in inputs), frame_biases=biases.numpy())
    for found, expected in zip(ours, TorchEvaluator(graph)(*inputs, frame_biases=biases), strict=True):
        np.testing.assert_allclose(found, expected.numpy(), atol=1e-5)
    assert [each.shape for each in ours] == [(2, 1, 6, 18), (2, 2, 3, 9)]


@pytest.mark.parametrize("name", ["shuffle-x3", "srcnn915-x2"])
def test_format_1_reads_into_the_same_graph(name):
    path, picture = VECTORS / f"{name}.safetensors.gz", torch.randint(256, (7, 9))
    (found,) = TorchEvaluator(files.load(path).graph)(picture[None, None] / 256 - 0.5)
    expected = reference.forward(modelfile.load(path), picture)
    torch.testing.assert_close((found[0, 0] + 0.5) * 256, expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("name", ["net.safetensors", "net.safetensors.gz"])
def test_a_file_that_is_loaded_and_saved_keeps_its_bytes(tmp_path, name):
    files.save(every_op(fill="zero"), tmp_path / name)
    content, loaded = (tmp_path / name).read_bytes(), files.load(tmp_path / name)
    files.save(loaded, tmp_path / name)
    assert (tmp_path / name).read_bytes() == content
    assert (loaded.metadata, list(loaded.tensors), loaded.graph.fill) == ({"seed": "1"}, ["gauge.x"], "zero")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("inputs", ["c"], "no earlier node"),
        ("add", "uv", "uv has 2 channels"),
        ("weight", np.zeros((8, 7, 3, 3)), r"must be \[out, 8, k, k\]"),
        ("bias", np.full(8, 1e5), "beyond fp16"),
        ("activation", "clip", "parameters"),
        ("padding", "wrap", "padding is wrap"),
    ],
)
def test_a_bad_node_is_named_and_not_saved(tmp_path, key, value, cause):
    network = every_op()
    setattr(next(node for node in network.graph.nodes if node.name == "b"), key, value)
    with pytest.raises(ModelError, match=f"node b .*{cause}"):
        files.save(network, tmp_path / "net.safetensors")
    assert not list(tmp_path.iterdir())


def test_a_file_that_the_filters_would_find_too_large_is_not_written(tmp_path):
    with pytest.raises(ModelError, match="at most 64"):
        files.write_tensors(tmp_path / "net.safetensors.gz", {"weight": np.zeros(64 << 20, np.int8)}, {})
    assert not list(tmp_path.iterdir())


def test_show(tmp_path, capsys):
    files.save(every_op(), tmp_path / "net.safetensors")
    multiply_adds = (8 * 6 * 25 + 8 * 8 * 9) // 4 + 2 * 2 * 9
    for path, facts in {
        tmp_path / "net.safetensors": ["x2", "Y, U and V", f" {multiply_adds} multiply-adds"],
        VECTORS / "shuffle-x3.safetensors.gz": ["x3", "luma", "GFLOP"],
        VECTORS / "rotnet-x2.safetensors.gz": ["x2", "lutsr", "look-ups"],
    }.items():
        cli.main(["show", str(path)])
        shown = capsys.readouterr().out
        assert all(fact in shown for fact in facts), shown
    with pytest.raises(SystemExit, match="no upres model"):
        cli.main(["show", __file__])
