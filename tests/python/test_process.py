"""The package among threads, signals, forks and pickles."""

import copy
import doctest
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mvnsim
import numpy as np
import pytest
from numpy.testing import assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
NORMAL = mvnsim.Normal([1, 2], [[2, 1], [1, 2]])


@pytest.fixture(autouse=True)
def two_threads():
    mvnsim.set_num_threads(2)
    yield
    assert mvnsim.num_threads() == 2
    mvnsim.set_num_threads(0)


@pytest.mark.parametrize(
    "work",
    [
        lambda: NORMAL.sample_statistics(10**12, 100, parent="uniform"),
        lambda: mvnsim.clt_study(NORMAL, sizes=[10], replicates=10**15),
        lambda: mvnsim.moments(np.broadcast_to(1.0, (10**13, 4))),
    ],
    ids=["large samples", "many samples", "moments"],
)
def test_ctrl_c_from_another_thread_ends_work_that_would_take_days(work):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    # The timer runs only if the work has released the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        work()

    assert NORMAL.sample(100_000).shape == (100_000, 2)


def test_threads_that_share_a_generator_get_every_row_once():
    generator = mvnsim.Generator(1)

    with ThreadPoolExecutor(8) as pool:
        rows = np.concatenate(list(pool.map(lambda _: NORMAL.sample(5000, generator), range(40))))

    assert_array_equal(np.sort(rows[:, 0]), np.sort(NORMAL.sample(200_000, seed=1)[:, 0]))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_share_distributions_from_their_first_use():
    cov = np.eye(40) + 1
    x = mvnsim.Normal(None, cov).sample(501, 1)

    def answers(normal, student, low_rank, wishart):
        densities = [each.logpdf(x) for each in (normal, student, low_rank)]
        return [normal.sample(77, 2), normal.grad_logpdf(x), *densities, wishart.logpdf(wishart.sample(3, 4))]

    def fresh():
        low_rank = mvnsim.Normal.from_low_rank(0, cov[:, :2], 1)
        return mvnsim.Normal(None, cov), mvnsim.StudentT(5, None, cov), low_rank, mvnsim.Wishart(50, cov)

    expected, shared = answers(*fresh()), fresh()
    with ThreadPoolExecutor(64) as pool:
        for found in [pool.submit(answers, *shared) for _ in range(256)]:
            for one, other in zip(found.result(), expected, strict=True):
                assert_array_equal(one, other)


def test_absurd_sizes_raise_at_once_under_a_cap_on_memory(build):
    script = """
import resource, mvnsim, numpy as np
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
mvnsim.set_num_threads(2)
normal, huge = mvnsim.Normal(None, np.eye(3)), lambda *shape: np.broadcast_to(1.0, shape)
for call in [
    lambda: normal.sample(10**12),
    lambda: normal.sample(2**70),
    lambda: normal.logpdf(huge(10**12, 3)),
    lambda: normal.sample_statistics(5, 10**12),
    lambda: normal.affine(huge(10**6, 3)),
    lambda: mvnsim.Normal(None, huge(10**5, 10**5)),
    lambda: mvnsim.Normal(None, huge(20000, 20000)),
    lambda: mvnsim.Normal.from_diagonal(0, huge(10**10)),
    lambda: mvnsim.NormalBatch(huge(10**10, 3), huge(10**10, 3, 3)),
    lambda: mvnsim.Wishart(5, np.eye(3)).sample(10**12),
    lambda: mvnsim.moments(huge(3, 10**6)),
    lambda: mvnsim.fit(huge(3, 10**6)),
    lambda: mvnsim.repair(huge(10**5, 10**5)),
    lambda: mvnsim.normality(np.random.default_rng(1).normal(size=(9, 2)), replicates=10**9),
    lambda: mvnsim.clt_study(normal, sizes=10**13, replicates=1),
    lambda: mvnsim.clt_study(parent=huge(10**10, 3), sizes=5, replicates=1),
]:
    try:
        call()
    except (MemoryError, ValueError):
        print("refused")
print(normal.sample(2, 1).shape)
"""
    environment = {**os.environ, "PYTHONPATH": str(build / "python"), "OPENBLAS_NUM_THREADS": "1"}

    result = subprocess.run(
        [sys.executable, "-Bc", script], env=environment, capture_output=True, text=True, check=False
    )

    assert result.stdout == "refused\n" * 16 + "(2, 3)\n", result.stderr


def test_forked_children_work_and_take_fresh_seeds():
    expected = NORMAL.sample(300_000, seed=1)

    with multiprocessing.get_context("fork").Pool(2) as pool:
        halves = pool.starmap_async(NORMAL.sample, [(150_000, 1, 0), (150_000, 1, 150_000)]).get(60)
        fresh = pool.map_async(NORMAL.sample, [1] * 8, 1).get(60)

    assert_array_equal(np.concatenate(halves), expected)
    assert len({row[0, 0] for row in fresh}) == 8


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy], ids=["pickle", "deepcopy"])
def test_copies_give_the_same_draws(device, clone):
    nearly_singular = np.float32([[1, 0.1, 1.1], [0.1, 1, 1.1], [1.1, 1.1, 2.2]])
    generator = mvnsim.Generator(position=5)
    study = mvnsim.clt_study(NORMAL, sizes=[5], replicates=10)

    for law in (
        mvnsim.Normal([1, 2, 3], nearly_singular, "float32", device),
        mvnsim.InverseWishart(4, NORMAL.cov, device=device),
    ):
        assert repr(clone(law)) == repr(law)
        assert_array_equal(clone(law).sample(9, clone(generator)), law.sample(9, generator))
    assert clone(study) == study


def test_a_pickle_of_format_1_opens():
    stored = (
        b"ccopy_reg\n_reconstructor\n(cmvnsim\nNormal\nc__builtin__\nobject\nNtR(dVversion\nI1\nsVmean\ncnumpy\narray\n((lF5.0\natRs"
        b"Vcov\ncnumpy\narray\n((l(lF4.0\naatRsVepsilon\nF2.220446049250313e-16\nsVdtype\nVfloat64\nsVdevice\nVcpu\nsVnames\nNsb."
    )

    assert pickle.loads(stored).sample(1, seed=7)[0, 0] == pytest.approx(5 + 2 * 0.651065228867429, rel=1e-15)


def test_the_package_runs_the_command_and_imports_only_numpy():
    environment = {**os.environ, "PYTHONPATH": str(Path(mvnsim.__file__).parents[1])}

    def python(*words):
        return subprocess.run(
            [sys.executable, "-B", *words], env=environment, capture_output=True, text=True, check=False
        )

    assert python("-m", "mvnsim", "--version").stdout.split() == ["mvnsim", mvnsim.__version__]
    assert python("-m", "mvnsim", "sample").returncode == 2
    imported = python("-c", "import sys, mvnsim; print({'scipy', 'pandas', 'torch', 'jax'} & set(sys.modules))")
    assert (imported.stdout, imported.stderr) == ("set()\n", "")


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/models.md",
        "docs/diagnostics.md",
        "docs/monte-carlo.md",
        "docs/distributions.md",
    ],
)
def test_the_manuals_examples_give_what_it_shows(page):
    blocks = re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.S)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0)

    result = doctest.DocTestRunner().run(examples)

    assert (result.failed, result.attempted > 0) == (0, True)
    assert doctest.testmod(mvnsim).failed == 0
