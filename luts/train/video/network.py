"""The srcnn networks of `source=auto`, as they are trained, and their graph of model format 2."""

from fractions import Fraction

import torch
from torch import Tensor, nn
from torch.nn import functional

from upres.model.files import Network
from upres.model.graph import Array, Graph

from ..learner import Layers, Trainable
from .cells import CHANNELS, INPUT_UNIT, OUTPUT_UNIT, blocks, padded
from .gauge import READINGS, Gauge, assign_dense, dense_tensors
from .patches import cell_weights

SHAPES = {"fast": (32, 4), "medium": (64, 6), "slow": (64, 12)}  # channels and inner layers
_KNOBS = READINGS + 1  # then sharpness
_MIXED_KNOBS = 16
_PLANES = (slice(0, 4), slice(4, 5), slice(5, 6))  # Y, U and V among a cell's channels
_FILE_UNIT = 256  # code values to 1 of a sample in the file's graph
_LINEAR_CHANNELS = 10  # start with a high bias, so that they carry the picture to the last layer
_CHROMA_LEAD = 0.5  # the part of a run in which chroma's weight falls to its last value
_HARM_WEIGHT = 3  # of the log of a patch's error over Lanczos's, where it is the greater
_SLIGHT_HARM = 0.15  # below this, which may be chance, that weight tapers to nothing
_LOSS_SCALE = 8192  # keeps the gradients in fp16's range


class _Filters(nn.Module):  # type: ignore[misc, unused-ignore]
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


def _balanced(head: Tensor) -> Tensor:
    """[..., 3, 3, 6] filters, made to sum to zero over each plane: they give nothing on a flat picture."""
    parts = head.split([plane.stop - plane.start for plane in _PLANES], -1)
    return torch.cat([part - part.mean((-3, -2, -1), True) for part in parts], -1)


def _rounded_balanced(head: Tensor) -> Tensor:
    """Rounds [out, 3, 3, 6] filters to values of fp16 whose sums are still exactly zero."""
    parts = []
    for plane in _PLANES:
        taps = head[..., plane].double().flatten(1)
        step = 2 ** (taps.abs().amax(1, True).clamp(min=2**-4).log2().ceil() - 10)
        # The running sum ends at zero, and so does the rounded one.
        steps = (taps / step).cumsum(1).round().diff(prepend=torch.zeros_like(step))
        parts.append((steps * step).unflatten(1, (3, 3, -1)))
    return torch.cat(parts, 3).float()


def centred_relu(sums: Tensor, biases: Tensor) -> Tensor:
    return (sums + biases).relu() - biases.relu()


def _array(tensor: Tensor) -> Array:
    values: Array = tensor.detach().cpu().contiguous().numpy()
    return values


class CellNetwork(Trainable):
    weight_decay = 0.02
    rebase_period = 48

    def __init__(
        self, scale: float, width: int, depth: int, working_type: torch.dtype = torch.float32
    ) -> None:
        super().__init__()
        self.scale = scale
        self.working_type = working_type  # of the features
        self.rate = 5e-3 if width < 64 else 4e-3 if depth <= 6 else 3.5e-3
        # A narrow network gives all its channels to luma, unless chroma leads at first. The other scales
        # inherit what x2 learns.
        self.chroma_weights = (0.3, 0.3) if width >= 64 else (2.0 if scale == 2 else 0.5, 0.5)  # first, last
        self.register_buffer("chroma_weight", torch.tensor(self.chroma_weights[0]))
        self.activate = centred_relu  # which a caller may compile
        self.batch = 64 if scale == 2 else 32  # the other scales have few steps, from x2's layers
        self.steps = 0  # of training, in all
        luma_block, chroma_block = blocks(scale)
        self.outputs = (luma_block**2, 2 * chroma_block**2)
        self.head = _Filters(1, CHANNELS, width, gain=1)
        self.inner = _Filters(depth, width, width, gain=0.25, identity=True)
        self.tail = _Filters(1, width, sum(self.outputs), gain=0)
        biases = torch.randn(width) * 0.05
        biases[:_LINEAR_CHANNELS] = 2
        self.biases = nn.Parameter(biases.repeat(depth + 1, 1))
        self.mix = Layers(_KNOBS, _MIXED_KNOBS)
        self.shifts = nn.Parameter(torch.randn(depth + 1, width, _MIXED_KNOBS) * 0.003)

        self.register_buffer("places", cell_weights()[..., None])
        means = torch.block_diag(*(torch.ones(count, 1) / count for count in self.outputs))
        self.register_buffer("means", functional.pad(means, (0, 0, 0, padded(len(means)) - len(means))))

    def set_progress(self, progress: float) -> None:
        first, last = self.chroma_weights
        self.chroma_weight.fill_(last + (first - last) * max(1 - progress / _CHROMA_LEAD, 0))

    def frame_biases(self, knobs: Tensor) -> Tensor:
        """[n, 5] -> [n, layers, width]."""
        weights, biases = self.mix.weights()
        mixed = functional.linear(knobs, weights.flatten(2).squeeze(0), biases.squeeze(0)).relu()
        return functional.linear(mixed, self.shifts.flatten(0, 1)).unflatten(1, self.biases.shape)

    def forward(self, cells: Tensor, knobs: Tensor) -> Tensor:
        """`input_cells` and [n, 5] knobs -> `detail_cells`, in OUTPUT_UNITs and the working type."""
        dtype = self.working_type
        biases = (
            (self.biases + self.frame_biases(knobs)).to(dtype).transpose(0, 1).contiguous()[..., None, None]
        )
        head = functional.pad(_balanced(self.head.weights()), (0, padded(CHANNELS) - CHANNELS))
        tail = functional.pad(self.tail.weights(), (0, 0, 0, 0, 0, 0, 0, len(self.means) - sum(self.outputs)))
        # Channels stay last in memory, as tensor cores want them.
        *layers, last = (
            w for stack in (head, self.inner.weights(), tail) for w in stack.to(dtype).movedim(4, 2)
        )
        features = cells.to(dtype).movedim(3, 1)
        for index, (weight, bias) in enumerate(zip(layers, biases, strict=True)):
            features = self.activate(functional.conv2d(features, weight, padding=min(index, 1)), bias)
        return functional.conv2d(features, last, padding=1).movedim(1, 3)

    def objective(
        self, cells: Tensor, knobs: Tensor, detail: Tensor, floors: Tensor, lanczos_errors: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The log of each patch's error plus its floor, as in PSNR. The loss to watch is in code values.

        A soft picture looks much like a sharp one that a soft kernel shrank. Sharpening both would pay on
        average, so a patch whose luma is worse than Lanczos's costs extra.
        """
        differences = torch.sub(detail, self(cells, knobs).float(), alpha=OUTPUT_UNIT)
        errors = (differences.square() * self.places).sum((1, 2)) @ self.means
        luma, chroma = (errors + floors).log().unbind(1)
        excess = (luma - (lanczos_errors + floors[:, 0]).log()).relu()
        harm = functional.smooth_l1_loss(excess, torch.zeros_like(excess), beta=_SLIGHT_HARM)
        total = luma.mean() + self.chroma_weight * chroma.mean() + _HARM_WEIGHT * harm
        return (luma.mean() / 2).exp(), total * _LOSS_SCALE

    def export(self, gauge: Gauge) -> Network:
        graph = Graph()
        y = graph.append("y", "input", planes=1)
        uv = graph.append("uv", "input", planes=2, subsampling=2)
        last = graph.append("cells", "concat", graph.append("y_cells", "space_to_depth", y, block=2), uv)
        head = _rounded_balanced(_balanced(self.head.weights()[0].cpu().double()) * _FILE_UNIT / INPUT_UNIT)
        for index, (weight, bias) in enumerate(zip([head, *self.inner.weights()], self.biases, strict=True)):
            last = graph.append(
                f"layers.{index}",
                "conv",
                last,
                weight=_array(weight.movedim(3, 1)),
                bias=_array(bias),
                frame_bias=index * len(bias),
                padding="zero" if index else "edge",
                activation="centred_relu",
            )
        tails = (self.tail.weights()[0] * OUTPUT_UNIT / _FILE_UNIT).split(self.outputs)
        for base, tail, block, side in zip((y, uv), tails, blocks(self.scale), (2, 1), strict=True):
            name, factor = base, Fraction(block, side)
            detail = graph.append(f"{name}_tail", "conv", last, weight=_array(tail.movedim(3, 1)))
            if block > 1:
                detail = graph.append(f"{name}_detail", "depth_to_space", detail, block=block)
            if factor > 1:
                up, down = factor.as_integer_ratio()
                base = graph.append(
                    f"{name}_base", "enlarge", base, up=up, down=down, interpolation="nearest"
                )
            graph.outputs.append(graph.append(f"{name}_out", "pointwise", detail, add=base))
        knobs = dense_tensors("mix", self.mix) | {"gauge.biases.weight": self.shifts.flatten(0, 1)}
        tensors = gauge.tensors() | {name: _array(tensor) for name, tensor in knobs.items()}
        metadata = {"gauge": "1", "steps": str(self.steps), "gauge_steps": str(gauge.steps)}
        return Network(graph, self.scale, "yuv420", "centred", metadata=metadata, tensors=tensors)

    def start_from(self, model: Network) -> None:
        """Takes an exported network of this width: of any scale, and of this depth or half of it."""
        tensors = {name: torch.tensor(v) for node in model.graph.nodes for name, v in node.tensors.items()}
        names = [node.name for node in model.graph.nodes if node.frame_bias is not None]
        head, *inner = (tensors[f"{name}.weight"].movedim(1, 3) for name in names)
        self.head.assign(head[None] * INPUT_UNIT / _FILE_UNIT)
        assign_dense("mix", self.mix, model.tensors)
        if model.scale == self.scale:
            tail = torch.cat([tensors["y_tail.weight"], tensors["uv_tail.weight"]]).movedim(1, 3)
            self.tail.assign(tail[None] * _FILE_UNIT / OUTPUT_UNIT)

        spacing = (len(self.biases) - 1) // len(inner)
        weights = self.inner.origin.repeat(len(self.biases) - 1, 1, 1, 1, 1)
        weights[spacing - 1 :: spacing] = torch.stack(inner)
        self.inner.assign(weights)
        biases, shifts = self.biases.detach(), self.shifts.detach().zero_()
        biases[::spacing] = torch.stack([tensors[f"{name}.bias"] for name in names])
        shifts[::spacing] = torch.tensor(model.tensors["gauge.biases.weight"]).unflatten(0, (len(names), -1))
        if spacing > 1:
            # A new layer is the identity, with a bias that passes what the layer before it usually gives.
            usual = biases + self.frame_biases(torch.rand(256, _KNOBS) * 1.6 - 0.8).detach()
            biases[1::2] = (usual.mean(0) + usual.std(0))[:-1:2].relu()
