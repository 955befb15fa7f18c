"""The training loop of one learner. On a GPU its step is a CUDA graph on a stream of its own."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from .learner import Learner, Trainable
from .modelfile import Model
from .soap import Soap

_GROUP = 16  # steps between two looks at the clock and the loss
_WARM_UP_STEPS = 200
_REPORTS = 5  # lines of progress in a run
_ERROR_FLOOR = 0.25  # squared code values; bounds the weight of a nearly perfect patch
_LOSS_SCALE = 1 / 1024  # keeps the gradient of a loss summed over pixels in fp16's range
_DIVERGENCE = 1.5  # a group's loss over the recent mean at which it is undone


@dataclass(frozen=True)
class Length:
    """A run takes `steps` if they are given, and else `seconds` of wall-clock time."""

    seconds: float
    steps: int | None = None


class Sampler(Protocol):
    device: torch.device

    def draw(self, steps: int, batch: int) -> tuple[Tensor, Tensor]:
        """Inputs and targets, each [steps, batch, rows, columns]."""


def _root_loss(errors: Tensor) -> Tensor:
    """The root of each patch's mean squared error, as PSNR is a mean over pictures of a log."""
    return (errors + _ERROR_FLOOR).sqrt()


def say(name: str, message: str) -> None:
    print(f"{name:24} {message}\n", end="", flush=True)  # one write, so threads do not mix lines


class Descent:
    """Build these one at a time, since graph capture needs an idle device; run them together."""

    def __init__(
        self,
        name: str,
        learner: Trainable,
        draw: Callable[[int, int], Sequence[Tensor]],
        objective: Callable[..., tuple[Tensor, Tensor]],
    ) -> None:
        """`draw(steps, batch)` gives tensors [steps, batch, ...].

        `objective` takes one step's share of them. It returns a positive loss to watch, and what to minimise.
        """
        self.name = name
        self.draw = draw
        self.objective = objective
        self.examples = [part[0] for part in draw(1, learner.batch)]
        device = self.examples[0].device
        self.learner = learner.to(device)
        self.parameters: list[Tensor] = list(learner.parameters())
        self.optimiser = Soap(self.parameters, learner.weight_decay)
        self.loss_sum = torch.zeros((), device=device)
        self.stream = torch.cuda.Stream() if device.type == "cuda" else None
        self.step = self._capture() if self.stream else self._step

    def run(self, length: Length) -> int:
        """Returns the number of steps taken, once the device has finished them."""
        with torch.cuda.stream(self.stream):
            steps = self._train(length)
        if self.stream:
            self.stream.synchronize()
        return steps

    def _step(self) -> None:
        loss, total = self.objective(*self.examples)
        self.optimiser.step(torch.autograd.grad(total, self.parameters))
        self.loss_sum += loss.detach()

    def _capture(self) -> Callable[[], None]:
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for _ in range(2):  # at a rate of zero: cuDNN chooses its kernels and workspaces
                self._step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self.stream):
                self._step()
        except RuntimeError as error:
            say(self.name, f"runs without a CUDA graph, and so slowly: {error}")
            return self._step
        replay: Callable[[], None] = graph.replay
        return replay

    def _run_group(self, steps: int, rebase: bool) -> float:
        """Returns the mean loss."""
        covariances = self.optimiser.covariances() if rebase else None
        self.loss_sum.zero_()
        for parts in zip(*self.draw(steps, self.learner.batch), strict=True):
            for example, part in zip(self.examples, parts, strict=True):
                example.copy_(part)
            self.step()
        if covariances is not None:
            self.optimiser.rebase(covariances)
        return float(self.loss_sum) / steps

    def _snapshot(self) -> list[Tensor]:
        return [parameter.detach().clone() for parameter in self.parameters]

    def _train(self, length: Length) -> int:
        start = time.monotonic()
        peak, recent_loss, sound = self.learner.rate, math.inf, self._snapshot()
        done, reports, progress = 0, 0, 0.0
        while progress < 1:
            group = done // _GROUP
            steps = min(_GROUP, length.steps - done) if length.steps else _GROUP
            done += steps
            self.learner.set_progress(progress)
            self.optimiser.set_rate(peak * min(done / _WARM_UP_STEPS, 1 - progress), done)
            before = self._snapshot()
            period = self.learner.rebase_period  # in the first, they are updated at groups 1, 2, 4...
            rebase = group.bit_count() == 1 if group < period else group % period == 0
            loss = self._run_group(steps, rebase)
            if loss < _DIVERGENCE * recent_loss:
                sound = before
                recent_loss = min(loss, recent_loss) if group < 4 else 0.9 * recent_loss + 0.1 * loss
            else:
                peak *= 0.7
                say(self.name, f"loss {loss:.3f} at step {done}: going back, at rate {peak:.2g}")
                for parameter, saved in zip(self.parameters, sound, strict=True):
                    parameter.detach().copy_(saved)
            seconds = time.monotonic() - start
            progress = done / length.steps if length.steps else seconds / length.seconds
            if int(progress * _REPORTS) > reports:
                reports = int(progress * _REPORTS)
                state = f"step {done:6} {seconds:5.1f} s  loss {recent_loss:.3f}"
                say(self.name, f"{min(progress, 1):4.0%} {state}")
        return done


class Run(Descent):
    """Of a model that takes patches of one plane to patches of one plane."""

    def __init__(
        self, name: str, learner: Learner, sampler: Sampler, loss: Callable[[Tensor], Tensor] = _root_loss
    ) -> None:
        """`loss` takes each patch's mean squared error to a positive cost."""

        def objective(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
            mean = loss((learner(inputs) - targets).square().mean((1, 2))).mean()
            return mean, (mean * targets.numel() + learner.penalty()) * _LOSS_SCALE

        super().__init__(name, learner, sampler.draw, objective)

    def train(self, length: Length) -> Model:
        steps = self.run(length)
        with torch.cuda.stream(self.stream), torch.no_grad():
            model: Model = self.learner.export()
        model.metadata["steps"] = str(steps)
        return model
