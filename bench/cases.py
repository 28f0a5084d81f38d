"""The table of cases: each shape that is timed, and what relugd must reach on it."""

from dataclasses import dataclass, replace

GIB = 1 << 30
F32_BYTES = 4
PUBLISHED_PEER_TRIALS = 2  # each takes a peer seconds, and all take equally long


@dataclass(frozen=True)
class Case:
    work: str
    dim: int
    target: float  # the fastest peer's time over relugd's
    measurement: str | None = "pass"  # its name in `relugd bench`; None runs the whole command
    sufficient_share: float | None = None  # of the ceiling: meets the target at any ratio
    quick: bool = True  # kept by --quick
    samples: int = 0
    inputs: str = "gaussian"
    patches: int = 1
    stride: int = 0
    runs: int = 1
    units: int = 1
    trials: int = 1
    peer_trials: int = 0  # if set, the peers are timed on so many, and scaled up to `trials`
    options: tuple[str, ...] = ()  # more words for relugd
    steps: int = 0  # of a peer's descent

    @property
    def width(self) -> int:
        return (self.patches - 1) * self.stride + self.dim

    @property
    def shape(self) -> str:
        text = f"{self.samples} x {self.width}"
        if self.patches > 1:
            return f"{text}, m={self.dim} s={self.stride} k={self.patches}"
        if self.units > 1:
            text += f", {self.units} units"
        if self.work == "published":
            text += f", {self.options[self.options.index('--source') + 1]}"
        if self.trials > 1:
            return f"{text}, {self.trials} trials"
        if self.runs > 1:
            return f"{text}, {self.runs} runs"
        return f"{text}, {self.inputs}" if self.work == "draw" else text


def all_cases(device: str, scale: float = 1.0) -> list[Case]:
    gpu = device == "cuda"

    def filling(size: int, case: Case) -> Case:
        return replace(case, samples=max(8, int(size * scale) // (F32_BYTES * case.width)))

    def single_pass(dim: int) -> Case:
        target = 1.3 if gpu and dim > 16384 else 2
        quick = dim in (7, 100, 4096, 50001)
        return filling(GIB, Case("pass", dim, target, sufficient_share=0.9, quick=quick))

    def draw(inputs: str, dim: int) -> Case:
        case = Case("draw", dim, 1 if gpu else 5, "draw", quick=dim == 100, inputs=inputs)
        return filling(GIB if gpu else GIB // 4, case)

    def small(samples: int, dim: int) -> Case:
        return Case("small", dim, 2, "step", samples=samples, steps=200)

    def sweep(samples: int, dim: int) -> Case:
        return Case("sweep", dim, 5, measurement=None, quick=dim == 50, samples=samples, trials=200)

    def job(full_dim: int) -> Case:
        dim = max(8, int(full_dim * scale**0.5))
        return Case("job", dim, 3, measurement=None, samples=8 * dim)

    def bf16(dim: int) -> Case:
        case = Case("bf16", dim, 3.5, sufficient_share=0.8, quick=dim == 4096)
        return filling(GIB, replace(case, options=("--precision", "bf16")))

    def regenerated(dim: int) -> Case:
        case = Case("regenerated", dim, 2 if gpu else 5, quick=False)
        return filling(GIB if gpu else GIB // 4, replace(case, options=("--source", "regenerated")))

    def shrunk(*sides: int) -> list[int]:
        return [max(8, int(side * scale**0.5)) for side in sides]

    def lazy(work: str, full_dim: int, full_samples: int, target: float, *more: str) -> Case:
        dim, samples = shrunk(full_dim, full_samples)
        options = ("--source", "lazy", "--tol", "0", "--steps", "50", *more)
        return Case(work, dim, target, None, quick=False, samples=samples, options=options)

    def shared_runs(runs: int, dim: int) -> Case:
        target = 2 if runs == 4 else 1 if gpu else 1.2
        quick = (runs, dim) in ((4, 1000), (32, 4096))
        return filling(GIB, Case("runs", dim, target, sufficient_share=0.8, quick=quick, runs=runs))

    def units(count: int, dim: int) -> Case:
        return replace(shared_runs(count, dim), work="units", quick=False, runs=1, units=count)

    def many(samples: int, dim: int, runs: int = 1, units: int = 1) -> Case:
        samples = max(8, int(samples * scale))
        return Case("many", dim, 1, quick=False, samples=samples, runs=runs, units=units)

    def published(source: str, cpu_target: float) -> Case:
        dim, samples = shrunk(10000, 50000)
        options = ("--source", source, "--tol", "0", "--steps", "7")
        case = Case("published", dim, 1 if gpu else cpu_target, None, quick=False, options=options)
        return replace(case, samples=samples, units=2, trials=32, peer_trials=PUBLISHED_PEER_TRIALS)

    def convnet(dim: int, stride: int, patches: int, quick: bool = False) -> Case:
        case = Case("convnet", dim, 4, sufficient_share=0.8, quick=quick)
        # Unfolding overlapping patches costs a peer up to eight times the memory of X.
        size = GIB // 4 if stride < dim else GIB
        return filling(size, replace(case, stride=stride, patches=patches))

    return [
        *(single_pass(dim) for dim in (2, 7, 64, 100, 1000, 4096, 16384, 50001, 131072)),
        *(draw(inputs, dim) for inputs in ("gaussian", "ball") for dim in (3, 100, 4096)),
        small(400, 50),
        small(1600, 200),
        sweep(400, 50),
        sweep(1600, 200),
        job(4096),
        *(bf16(dim) for dim in (100, 4096)),
        regenerated(4096),
        lazy("lazy", 20000, 80000, 20 if gpu else 100),
        lazy("online", 10000, 1000, 1 if gpu else 300, "--fresh-every", "1"),
        *(shared_runs(runs, dim) for runs in (4, 32) for dim in (1000, 4096)),
        *(units(count, dim) for count in (4, 32) for dim in (1000, 4096)),
        many(400000, 20, units=20),
        many(1000000, 50, runs=8),
        many(20000, 2000, units=64),
        many(10000, 784, units=1000),
        many(200, 784, units=1000),
        many(2000, 1000, runs=200),
        published("stored", 4),
        published("lazy", 100),
        convnet(8, 1, 100, quick=True),
        convnet(16, 4, 50),
        convnet(16, 16, 50, quick=True),
        convnet(2, 1, 50),
        convnet(100, 30, 20, quick=True),
        convnet(256, 256, 16),
    ]
