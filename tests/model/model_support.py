"""Importing a network as a user does."""

import pytest

for package in ("torch", "onnx", "onnxruntime", "safetensors"):
    pytest.importorskip(package)

import onnx  # noqa: E402
import torch  # noqa: E402
from support.community import to_onnx  # noqa: E402

from upres.model import cli, files  # noqa: E402
from upres.model.evaluate import Evaluator  # noqa: E402


class Wired(torch.nn.Module):
    """Computes `wiring(x, *layers)`."""

    def __init__(self, wiring, *layers):
        super().__init__()
        self.wiring, self.layers = wiring, torch.nn.ModuleList(layers)

    def forward(self, x):
        return self.wiring(x, *self.layers)


def run_import(source, *options):
    output = source.with_name("imported.safetensors")
    cli.main(["import", str(source), str(output), *options])
    return files.load(output)


def saved(folder, network, shape=(1, 3, 24, 36), **options):
    onnx.save(to_onnx(network, shape, **options), folder / "net.onnx")
    return folder / "net.onnx"


def refusal(source):
    """The message of an import that must fail, and must leave the file of that name as it was."""
    output = source.with_name("imported.safetensors")
    output.write_text("earlier")
    before = set(source.parent.iterdir())
    with pytest.raises(SystemExit) as error:
        run_import(source)
    assert (output.read_text(), set(source.parent.iterdir())) == ("earlier", before)
    return str(error.value)


def assert_equal_results(imported, network, size=(19, 23)):
    """Against PyTorch, so that the importer's own check is not the only witness."""
    picture = torch.rand(1, imported.graph.nodes[0].planes, *size)
    with torch.no_grad():
        expected = network(picture.clone())
    (found,) = Evaluator(imported.graph)(picture.numpy())
    torch.testing.assert_close(torch.tensor(found), expected, atol=4e-3, rtol=2e-3)


def ops(imported):
    return " ".join(node.op for node in imported.graph.nodes[1:])
