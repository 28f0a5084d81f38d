"""What a peer library supplies, so that each formula is written once for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from cases import Case

Array = Any
Function = Callable[..., Any]


class Library(ABC):
    version: str

    def __init__(self, device: str, threads: int) -> None:
        self.device = device
        self.threads = threads

    @abstractmethod
    def modes(self, case: Case, formula: str) -> list[str]:
        """The ways worth trying to execute this formula; none if it does not suit the library."""

    def fuse(self, function: Function, mode: str) -> Function:
        """Compile one gradient or step, for a library that cannot compile the loop around it."""
        return function

    def prepare(self, function: Function, mode: str, *arguments: Array) -> Function:
        """Compile or capture all that is timed. Call the result with these same arguments."""
        return function

    def repeat(self, step: Function, weights: Array, steps: int, mode: str) -> tuple[Array, Array]:
        """Apply `weights, loss = step(weights)` so many times."""
        for _ in range(steps):
            weights, loss = step(weights)
        return weights, loss

    @abstractmethod
    def wait(self, result: Any) -> None:
        """Return once the result has been computed."""

    @abstractmethod
    def release(self) -> None:
        """Drop the memory and the compiled code kept for the last case."""

    @abstractmethod
    def sampler_names(self) -> list[str]:
        """The ways to draw, the likely fastest first."""

    @abstractmethod
    def sampler(self, name: str, samples: int, dim: int, ball: bool) -> Callable[[], Array]:
        """A function that draws into the same, already touched, memory at each call."""

    @abstractmethod
    def from_numpy(self, array: Array) -> Array: ...

    @abstractmethod
    def to_numpy(self, array: Array) -> Array: ...

    @abstractmethod
    def pad(self, array: Array, length: int) -> Array:
        """Extend the first axis with zeros."""

    @abstractmethod
    def relu(self, z: Array) -> Array: ...

    @abstractmethod
    def gate(self, error: Array, z: Array) -> Array:
        """The error where z > 0, and zero elsewhere. May overwrite z."""

    @abstractmethod
    def squares(self, array: Array, axis: int) -> Array:
        """The sum of squares along an axis."""

    @abstractmethod
    def stack(self, arrays: list[Array]) -> Array: ...

    @abstractmethod
    def windows(self, x: Array, case: Case) -> Array:
        """The patches, as (samples, patches, dim); a view where the library has them."""

    @abstractmethod
    def convolve(self, x: Array, weights: Array, case: Case) -> Array: ...

    @abstractmethod
    def convolve_transposed(self, x: Array, residual: Array, case: Case) -> Array:
        """The adjoint of `convolve` in the weights."""

    def onto_ball(self, x: Array, two_more: Array) -> Array:
        """Scale normals to be uniform in the ball of radius sqrt(dim + 2), in place if possible."""
        mean_square = (self.squares(x, 1) + self.squares(two_more, 1)) / (x.shape[1] + 2)
        x *= (mean_square**-0.5)[:, None]
        return x
