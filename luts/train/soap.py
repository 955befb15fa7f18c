"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each layer's gradient covariances.

Neighbouring pixels are so alike that plain Adam spends most of its steps on a few directions.
`step` never waits for the device, so it can be captured in a CUDA graph; the eigenvectors are
found apart from it, on the CPU.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

_MOMENTUM = 0.95
_COVARIANCE_DECAY = 0.995
_SQUARE_DECAY = 0.997
_MAX_UPDATE = 1.0  # of a coordinate in one step, in units of the rate


class _State:
    """Of one parameter. A stack of matrices [n, out, in] has two sides; any other shape none."""

    def __init__(self, parameter: Tensor) -> None:
        self.mean = torch.zeros_like(parameter)
        self.square = torch.zeros_like(parameter)
        sides = parameter.shape[1:] if parameter.ndim == 3 else ()
        self.bases = [torch.eye(side, device=parameter.device).repeat(len(parameter), 1, 1) for side in sides]
        self.covariances = [torch.zeros_like(basis) for basis in self.bases]

    def update(self, gradient: Tensor) -> Tensor:
        if not self.bases:
            return self._adam(gradient)
        for covariance, factor in zip(self.covariances, (gradient, gradient.mT), strict=True):
            covariance.baddbmm_(factor, factor.mT, beta=_COVARIANCE_DECAY)
        left, right = self.bases
        return left @ self._adam(left.mT @ gradient @ right) @ right.mT

    def rebase(self, bases: Sequence[Tensor]) -> None:
        left, right = (new.mT @ old for new, old in zip(bases, self.bases, strict=True))
        self.mean.copy_(left @ self.mean @ right.mT)
        self.square.copy_(left.square() @ self.square @ right.square().mT)
        for old, new in zip(self.bases, bases, strict=True):
            old.copy_(new)

    def _adam(self, gradient: Tensor) -> Tensor:
        self.mean.lerp_(gradient, 1 - _MOMENTUM)
        self.square.lerp_(gradient.square(), 1 - _SQUARE_DECAY)
        return (self.mean / (self.square.sqrt() + 1e-12)).clamp(-_MAX_UPDATE, _MAX_UPDATE)


class Soap:
    """Parameters that are not stacks of matrices get plain Adam."""

    def __init__(self, parameters: Sequence[Tensor], weight_decay: float) -> None:
        self.parameters = parameters
        self.weight_decay = weight_decay
        self.states = [_State(parameter) for parameter in parameters]
        self.rate = torch.zeros((), device=parameters[0].device)

    def set_rate(self, rate: float, step: int) -> None:
        """`step` counts from 1, and corrects the young second moment."""
        self.rate.fill_(rate * (1 - _SQUARE_DECAY**step) ** 0.5)

    def step(self, gradients: Sequence[Tensor]) -> None:
        for parameter, state, gradient in zip(self.parameters, self.states, gradients, strict=True):
            # Half precision can overflow in a rare batch; that element then counts as zero.
            update = state.update(gradient.nan_to_num(0, 0, 0))
            values = parameter.detach()
            values.addcmul_(update.add_(values, alpha=self.weight_decay), self.rate, value=-1)

    def covariances(self) -> list[list[Tensor]]:
        """A copy on the CPU, for `rebase`."""
        return [[side.to("cpu", copy=True) for side in state.covariances] for state in self.states]

    def rebase(self, covariances: list[list[Tensor]]) -> None:
        """Moves to the eigenvectors of `covariances`, while the device works on queued steps."""
        # A new thread takes on PyTorch's limit on threads when it first asks for it.
        with ThreadPoolExecutor(initializer=torch.get_num_threads) as threads:
            pending = [[threads.map(_eigenvectors, side) for side in sides] for sides in covariances]
            bases = [[torch.stack(list(side)) for side in sides] for sides in pending]
        for state, sides in zip(self.states, bases, strict=True):
            if sides:
                state.rebase([side.to(self.rate.device) for side in sides])


def _eigenvectors(covariance: Tensor) -> Tensor:
    vectors: Tensor = torch.linalg.eigh(covariance.double()).eigenvectors
    return vectors.float().contiguous()
