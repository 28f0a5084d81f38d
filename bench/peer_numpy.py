"""NumPy as a peer."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cases import Case
from formulas import NEED_A_COMPILER
from library import Array, Library


class Peer(Library):
    version = np.__version__

    def modes(self, case: Case, formula: str) -> list[str]:
        return [] if formula in NEED_A_COMPILER else ["eager"]

    def wait(self, result: Any) -> None:
        pass

    def release(self) -> None:
        pass

    def sampler_names(self) -> list[str]:
        return ["SFC64 per thread"]

    def sampler(self, name: str, samples: int, dim: int, ball: bool) -> Callable[[], Array]:
        x = np.ones((samples, dim), np.float32)
        pool = ThreadPoolExecutor(self.threads)
        generators = [np.random.Generator(np.random.SFC64(seed)) for seed in range(self.threads)]

        def fill(block: Array, generator: Any) -> None:
            generator.standard_normal(out=block, dtype=np.float32)
            if ball:
                self.onto_ball(block, generator.standard_normal((len(block), 2), np.float32))

        def draw() -> Array:
            list(pool.map(fill, np.array_split(x, self.threads), generators))
            return x

        return draw

    def from_numpy(self, array: Array) -> Array:
        return array

    def to_numpy(self, array: Array) -> Array:
        return np.asarray(array)

    def pad(self, array: Array, length: int) -> Array:
        padded = np.zeros((length, *array.shape[1:]), array.dtype)
        padded[: len(array)] = array
        return padded

    def relu(self, z: Array) -> Array:
        return np.maximum(z, 0)

    def gate(self, error: Array, z: Array) -> Array:
        return np.multiply(error, z > 0, out=z)

    def squares(self, array: Array, axis: int) -> Array:
        if array.ndim == 1:
            return array @ array
        return np.einsum("ij,ij->j" if axis == 0 else "ij,ij->i", array, array)

    def stack(self, arrays: list[Array]) -> Array:
        return np.stack(arrays)

    def windows(self, x: Array, case: Case) -> Array:
        return np.lib.stride_tricks.sliding_window_view(x, case.dim, axis=1)[:, :: case.stride]

    # NumPy has no batched convolution; einsum is its way to use the windows without a copy.
    def convolve(self, x: Array, weights: Array, case: Case) -> Array:
        return np.einsum("nkm,m->nk", self.windows(x, case), weights)

    def convolve_transposed(self, x: Array, residual: Array, case: Case) -> Array:
        return np.einsum("nkm,nk->m", self.windows(x, case), residual)
