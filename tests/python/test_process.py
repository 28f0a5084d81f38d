"""The package among signals, threads, forks, locales and other libraries."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import relugd
from relugd._loading import explain

# The handler of the library's first note starts a thread, which can only act if the GIL is free.
WHILE_RUNNING = """
        import logging, os, signal, threading, relugd
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def on_first_note(action):
            class Handler(logging.Handler):
                def emit(self, record):
                    log.removeHandler(self)
                    threading.Timer(0.3, action).start()
            log = logging.getLogger("relugd")
            log.setLevel(logging.INFO)
            log.addHandler(Handler())
        ENDLESS = {"dim": 50, "tol": 0, "steps": 10**14}
"""


def test_ctrl_c_raises_with_what_was_done(python):
    printed = python(f"""{WHILE_RUNNING}
        for call in (relugd.train, relugd.sweep):
            on_first_note(lambda: os.kill(os.getpid(), signal.SIGINT))
            try:
                call(**ENDLESS)
            except KeyboardInterrupt as interrupt:
                done = interrupt.result
                print(done.stop if call is relugd.train else done[0].trials)
        print(relugd.train(dim=3).stop)
    """)
    assert printed.split() == ["interrupted", "0", "fitted"]


def test_a_signal_handler_may_let_the_work_go_on_or_end_it(python):
    printed = python(f"""{WHILE_RUNNING}
        seen = []
        def handler(*_):
            seen.append(1)
            if len(seen) == 3:
                raise TimeoutError
        signal.signal(signal.SIGALRM, handler)
        on_first_note(lambda: signal.setitimer(signal.ITIMER_REAL, 0.01, 0.05))
        try:
            relugd.train(**ENDLESS)
        except TimeoutError as error:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(error.result.stop)
    """)
    assert printed == "interrupted"


def test_no_interrupt_is_lost_among_short_calls(python):
    python("""
        import random, signal, numpy as np, relugd
        x = np.ones((8, 2))
        def work():
            relugd.train(x, x[:, 0], steps=1).predict(x)
        work()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    work()
                work()
            except KeyboardInterrupt:
                continue
            raise SystemExit("an interrupt was lost")
    """)


def test_calls_from_several_threads():
    def weights(seed):
        return relugd.train(dim=50, seed=seed).weights

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(weights, range(8))), [weights(seed) for seed in range(8)])


IN_FORKS = """
        import multiprocessing
        def work(threads):
            import relugd
            relugd.sweep(dim=5, trials=4, threads=threads)
            return relugd.train(dim=500, steps=5, threads=threads)
        def in_forks():
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return pool.map_async(work, [None, 4]).get(120)
"""


def test_forks_of_a_parent_with_threads(python):
    printed = python(f"""{IN_FORKS}
        ours, theirs = work(4), in_forks()
        print(theirs[0].settings.threads, all((ours.weights == w.weights).all() for w in theirs))
    """)
    assert printed == "1 True"


def test_forks_that_are_the_first_to_import_it(python, with_torch):
    printed = python(f"""{IN_FORKS}
        import torch
        torch.set_num_threads(4)
        torch.ones(10**7).exp().sum()
        print(in_forks()[0].settings.threads)
    """)
    assert printed == "1"


@pytest.mark.parametrize("modules", ["relugd, torch", "torch, relugd"])
def test_beside_torchs_openmp(python, modules, with_torch):
    printed = python(f"""
        import {modules}
        for _ in range(2):
            x = torch.randn(20000, 200)
            print(relugd.train(x, x.sum(1).relu(), threads=2).stop)
    """)
    assert printed.split() == ["fitted"] * 2


def test_a_decimal_comma_changes_nothing(python, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "comma"], check=True)
    program = """
        import locale, relugd
        locale.setlocale(locale.LC_ALL, "")
        result = relugd.train(teacher=[0.5, 1.5], lr=0.25)
        cells = relugd.sweep(dim=2, trials=2, vary={"lr": [0.25, 0.5]})
        print(locale.localeconv()["decimal_point"], result.runs, result.plot, list(cells))
    """
    with_comma = python(program, LOCPATH=os.fspath(tmp_path), LC_ALL="comma")
    assert with_comma == "," + python(program, LC_ALL="C").removeprefix(".")


def test_a_missing_library_is_named_by_its_package():
    missing = ImportError("libcsv.so.3: cannot open shared object file")
    assert "apt install libcsv3" in str(explain(missing))
    other = ImportError("undefined symbol")
    assert explain(other) is other
