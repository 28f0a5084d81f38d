"""PyTorch as a peer: eager and compiled, and on a GPU each of them captured in a graph too."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from cases import Case
from formulas import NEED_A_COMPILER
from library import Array, Function, Library

# A compilation takes seconds, so it is spent on one formula of each family.
COMPILED = ("r @ X", "broadcast", "toeplitz")


class Peer(Library):
    version = str(torch.__version__)

    def __init__(self, device: str, threads: int) -> None:
        super().__init__(device, threads)
        self.gpu = device == "cuda"
        if self.gpu and not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device")
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        torch.set_float32_matmul_precision("highest")
        torch.backends.cudnn.allow_tf32 = False

    def modes(self, case: Case, formula: str) -> list[str]:
        modes = [] if formula in NEED_A_COMPILER else ["eager"]
        # With overlap, "r @ X" is bound by its copy of the patches, compiled or not.
        if formula in COMPILED and not (formula == "r @ X" and 0 < case.stride < case.dim):
            modes.append("compiled")
        return modes + [f"{mode} graph" for mode in modes if self.gpu]

    def fuse(self, function: Function, mode: str) -> Function:
        if "compiled" in mode:
            function = torch.compile(function, fullgraph=True, dynamic=False)
        return function

    def prepare(self, function: Function, mode: str, *arguments: Array) -> Function:
        if "graph" not in mode:
            return function
        # Compiling, tuning and making cuBLAS's workspace are not allowed during a capture.
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            function(*arguments)
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            result = function(*arguments)

        def replay(*_: Array) -> Any:
            graph.replay()
            return result

        return replay

    def wait(self, result: Any) -> None:
        if self.gpu:
            torch.cuda.synchronize()

    def release(self) -> None:
        torch.compiler.reset()  # or the cases together would pass the limit on recompilations
        if self.gpu:
            torch.cuda.empty_cache()

    def sampler_names(self) -> list[str]:
        return ["normal_", "compiled"] if self.gpu else ["normal_ per thread", "normal_"]

    def sampler(self, name: str, samples: int, dim: int, ball: bool) -> Callable[[], Array]:
        x = torch.ones(samples, dim, device=self.device)
        two_more = torch.ones(samples if ball else 0, 2, device=self.device)

        def fused_draw() -> Array:
            normals = torch.randn_like(x)
            return x.copy_(self.onto_ball(normals, torch.randn_like(two_more)) if ball else normals)

        if name == "compiled":
            return self.fuse(fused_draw, name)

        pool = ThreadPoolExecutor(self.threads)
        generators = [torch.Generator().manual_seed(seed) for seed in range(self.threads)]

        def fill(array: Array) -> Array:
            if name == "normal_":
                return array.normal_()
            # On a CPU one call of normal_ uses one thread, whatever set_num_threads says.
            blocks = array.tensor_split(self.threads)
            list(pool.map(lambda block, own: block.normal_(generator=own), blocks, generators))
            return array

        return lambda: self.onto_ball(fill(x), fill(two_more)) if ball else fill(x)

    def from_numpy(self, array: Array) -> Array:
        return torch.tensor(array, device=self.device)

    def to_numpy(self, array: Array) -> Array:
        return array.cpu().numpy()

    def pad(self, array: Array, length: int) -> Array:
        padded = array.new_zeros((length, *array.shape[1:]))
        padded[: len(array)] = array
        return padded

    def relu(self, z: Array) -> Array:
        return torch.relu(z)

    def gate(self, error: Array, z: Array) -> Array:
        # The kernel behind ReLU's own backward pass: no mask is made.
        return torch.ops.aten.threshold_backward(error.expand_as(z), z, 0)

    def squares(self, array: Array, axis: int) -> Array:
        if array.ndim == 1:
            return torch.dot(array, array)
        if axis == 0:
            return array.square().sum(0)
        return torch.linalg.vector_norm(array, dim=axis).square()

    def stack(self, arrays: list[Array]) -> Array:
        return torch.stack(arrays)

    def windows(self, x: Array, case: Case) -> Array:
        return x.unfold(1, case.dim, case.stride)

    def convolve(self, x: Array, weights: Array, case: Case) -> Array:
        return torch.conv1d(x[:, None], weights[None, None], stride=case.stride)[:, 0]

    def convolve_transposed(self, x: Array, residual: Array, case: Case) -> Array:
        return torch.nn.grad.conv1d_weight(
            x[:, None], (1, 1, case.dim), residual[:, None], stride=case.stride
        )[0, 0]
