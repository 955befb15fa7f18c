"""The layers on cells and the loss, which srcnn's networks share with those of mfsr and the denoiser."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Array, Graph

from ..learner import Trainable
from .cells import CHANNELS, FILE_UNIT, INPUT_UNIT, OUTPUT_UNIT, blocks, padded
from .patches import cell_weights

_PLANES = (slice(0, 4), slice(4, 5), slice(5, 6))  # Y, U and V among a cell's channels
_SLIGHT_HARM = 0.15  # below this, which may be chance, the weight of harm tapers to nothing
_LOSS_SCALE = 8192  # keeps the gradients in fp16's range


class Filters(nn.Module):  # type: ignore[misc, unused-ignore]
    """3x3 convolutions of one shape. One learning rate suits any width, and decay pulls towards `origin`."""

    def __init__(self, count: int, inputs: int, outputs: int, gain: float, identity: bool = False) -> None:
        super().__init__()
        self.unit = 8 / (9 * padded(inputs)) ** 0.5
        self.matrices = nn.Parameter(torch.randn(count, outputs, 9 * inputs) * gain * 2**0.5 / 8)
        origin = torch.zeros(outputs, 3, 3, inputs)
        if identity:
            origin[:, 1, 1] = torch.eye(outputs)
        self.register_buffer("origin", origin)

    def weights(self) -> Tensor:
        """[count, out, 3, 3, in]."""
        return torch.add(self.origin, self.matrices.unflatten(2, (3, 3, -1)), alpha=self.unit)

    def assign(self, weights: Tensor) -> None:
        self.matrices.detach().copy_(((weights - self.origin) / self.unit).flatten(2))


def balanced(filters: Tensor, planes: Sequence[slice] = _PLANES) -> Tensor:
    """[..., 3, 3, in] filters, made to sum to zero over each plane: they give nothing on a flat picture.

    `planes` are the first channels, in order. Any after them are left as they are.
    """
    *parts, rest = filters.tensor_split([plane.stop for plane in planes], -1)
    return torch.cat([*(part - part.mean((-3, -2, -1), True) for part in parts), rest], -1)


def rounded_balanced(filters: Tensor, planes: Sequence[slice] = _PLANES) -> Tensor:
    """Balances [out, 3, 3, in] filters on the CPU, in values of fp16 whose sums are still exactly zero."""
    filters = balanced(filters.detach().cpu().double(), planes)
    for plane in planes:
        taps = filters[..., plane].flatten(1)
        step = 2 ** (taps.abs().amax(1, True).clamp(min=2**-4).log2().ceil() - 10)
        # The running sum ends at zero, and so does the rounded one.
        steps = (taps / step).cumsum(1).round().diff(prepend=torch.zeros_like(step))
        filters[..., plane] = (steps * step).unflatten(1, (3, 3, -1))
    return filters.float()


def first_biases(layers: int, width: int, linear_channels: int = 10) -> nn.Parameter:
    """Linear channels start with a high bias, so that they carry the picture to the last layer."""
    biases = torch.randn(width) * 0.05
    biases[:linear_channels] = 2
    return nn.Parameter(biases.repeat(layers, 1))


def centred_relu(sums: Tensor, biases: Tensor) -> Tensor:
    return (sums + biases).relu() - biases.relu()


def array(tensor: Tensor) -> Array:
    values: Array = tensor.detach().cpu().contiguous().numpy()
    return values


def append_layers(
    graph: Graph, stem: str, last: str, weights: Sequence[Tensor], biases: Tensor, gauged: bool = False
) -> str:
    """Adds layers of [out, 3, 3, in] filters after the node `last`, and returns the name of their last."""
    for index, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        last = graph.append(
            f"{stem}.{index}",
            "conv",
            last,
            weight=array(weight.movedim(3, 1)),
            bias=array(bias),
            frame_bias=index * len(bias) if gauged else None,
            padding="zero" if index else "edge",
            activation="centred_relu",
        )
    return last


def read_layers(model: Network, stem: str) -> tuple[list[Tensor], Tensor]:
    """The weights and biases that `append_layers` took."""
    nodes = [node for node in model.graph.nodes if node.name.startswith(f"{stem}.")]
    biases = torch.stack([torch.tensor(node.bias) for node in nodes])
    return [torch.tensor(node.weight).movedim(1, 3) for node in nodes], biases


def read_outputs(model: Network, role: str) -> Tensor:
    """[1, out, 3, 3, in]: the filters of the nodes y_ROLE and uv_ROLE."""
    parts = [torch.tensor(node.weight) for node in model.graph.nodes if node.name.endswith(f"_{role}")]
    return torch.cat(parts).movedim(1, 3)[None]


class Trunk(Trainable):
    """A head, inner layers, and a tail that gives each cell's block of luma and chroma."""

    weight_decay = 0.02
    rebase_period = 48
    chroma_weight = 0.3
    harm_weight = 3.0  # of the log of a patch's error over the plain picture's, where it is the greater
    input_gain = FILE_UNIT / INPUT_UNIT  # what 1 of the file's Y, U and V is in training
    output_gain = OUTPUT_UNIT / FILE_UNIT  # what 1 of training's output is in the file

    def __init__(self, scale: float, width: int, depth: int, working_type: torch.dtype) -> None:
        super().__init__()
        self.scale = scale
        self.working_type = working_type  # of the features
        self.rate = 5e-3 if width < 64 else 4e-3 if depth < 8 else 3.5e-3
        self.activate = centred_relu  # which a caller may compile
        self.steps = 0  # of training, in all
        luma_block, chroma_block = blocks(scale)
        self.outputs = (luma_block**2, 2 * chroma_block**2)
        self.head = Filters(1, CHANNELS, width, gain=1)
        self.inner = Filters(depth, width, width, gain=0.25, identity=True)
        self.tail = Filters(1, width, sum(self.outputs), gain=0)
        self.biases = first_biases(depth + 1, width)

        self.register_buffer("places", cell_weights()[..., None])
        means = torch.block_diag(*(torch.ones(count, 1) / count for count in self.outputs))
        self.register_buffer("means", functional.pad(means, (0, 0, 0, padded(len(means)) - len(means))))

    def run(self, cells: Tensor, head: Tensor, biases: Tensor) -> Tensor:
        """[n, rows + 2, columns + 2, in] -> `detail_cells`, in OUTPUT_UNITs and the working type.

        `head` is [1, width, 3, 3, in], and `biases` [n or 1, layers, width].
        """
        dtype = self.working_type
        biases = biases.to(dtype).transpose(0, 1).contiguous()[..., None, None]
        tail = functional.pad(self.tail.weights(), (0, 0, 0, 0, 0, 0, 0, len(self.means) - sum(self.outputs)))
        # Channels stay last in memory, as tensor cores want them.
        *layers, last = (
            w for stack in (head, self.inner.weights(), tail) for w in stack.to(dtype).movedim(4, 2)
        )
        features = cells.to(dtype).movedim(3, 1)
        for index, (weight, bias) in enumerate(zip(layers, biases, strict=True)):
            features = self.activate(functional.conv2d(features, weight, padding=min(index, 1)), bias)
        return functional.conv2d(features, last, padding=1).movedim(1, 3)

    def loss(
        self, outputs: Tensor, detail: Tensor, floors: Tensor, plain_errors: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log of each patch's error plus its floor, as in PSNR. The loss to watch is in code values.

        A soft picture looks much like a sharp one that a soft kernel shrank. Sharpening both would pay on
        average, so a patch whose luma is worse than the plain picture's (Lanczos's) costs extra.
        """
        differences = torch.sub(detail, outputs.float(), alpha=OUTPUT_UNIT)
        errors = (differences.square() * self.places).sum((1, 2)) @ self.means
        luma, chroma = (errors + floors).log().unbind(1)
        excess = (luma - (plain_errors + floors[:, 0]).log()).relu()
        harm = functional.smooth_l1_loss(excess, torch.zeros_like(excess), beta=_SLIGHT_HARM)
        total = luma.mean() + self.chroma_weight * chroma.mean() + self.harm_weight * harm
        return (luma.mean() / 2).exp(), total * _LOSS_SCALE

    def append_cells(self, graph: Graph) -> list[str]:
        """Adds the picture's input nodes, and returns the nodes whose channels make up a cell."""
        y = graph.append("y", "input", planes=1)
        uv = graph.append("uv", "input", planes=2, subsampling=2)
        return [graph.append("y_cells", "space_to_depth", y, block=2), uv]

    def append_trunk(
        self,
        graph: Graph,
        cells: str,
        others: Tensor | None,
        gauged: bool,
        bypasses: Sequence[str | None] = (None, None),
    ) -> list[str]:
        """`others` are the head's filters on the channels after the picture's.

        Returns the nodes that hold the luma and the chroma that the network makes, with `bypasses` added.
        """
        head = rounded_balanced(self.head.weights()[0] * self.input_gain)
        head = head if others is None else torch.cat([head, others.cpu()], 3)
        last = append_layers(graph, "layers", cells, [head, *self.inner.weights()], self.biases, gauged)
        tails = (self.tail.weights()[0] * self.output_gain).split(self.outputs)
        details = []
        for name, tail, bypass, block in zip(("y", "uv"), tails, bypasses, blocks(self.scale), strict=True):
            detail = graph.append(f"{name}_tail", "conv", last, weight=array(tail.movedim(3, 1)), add=bypass)
            if block > 1:
                detail = graph.append(f"{name}_detail", "depth_to_space", detail, block=block)
            details.append(detail)
        return details

    def take_layers(self, model: Network) -> list[int]:
        """Takes an exported network of this width: of any scale, and of this depth or down to half of it.

        Returns where its layers now are. Each new one is the identity, with a bias that passes all that
        the layer before it gives.
        """
        (head, *inner), biases = read_layers(model, "layers")
        self.head.assign(head[None, ..., :CHANNELS] / self.input_gain)
        if model.scale == self.scale:
            self.tail.assign(read_outputs(model, "tail") / self.output_gain)

        depth = len(self.biases) - 1
        places = [index * depth // len(inner) for index in range(len(biases))]
        weights = self.inner.origin.repeat(depth, 1, 1, 1, 1)
        weights[[place - 1 for place in places[1:]]] = torch.stack(inner)
        self.inner.assign(weights)
        spread(self.biases, biases, places)
        return places


def spread(biases: Tensor, kept: Tensor, places: list[int]) -> None:
    """Puts `kept` at `places`. The layers between get no less than 0, and no less than the one before."""
    biases = biases.detach()
    biases[places] = kept
    for place in range(len(biases)):
        if place not in places:
            biases[place] = biases[place - 1].relu()
