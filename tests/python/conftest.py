"""The package of the build tree, with the emulated device standing in for a card where there is none."""

import os
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("MVNSIM_BUILD", Path(__file__).resolve().parents[2] / "build/release")).resolve()
sys.path.insert(0, str(BUILD / "python"))
if "MVNSIM_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
    collect_ignore_glob = ["*"]  # The interpreter is not built with the sanitizers.


@pytest.fixture
def card(monkeypatch):
    import mvnsim

    if len(mvnsim.devices()) == 1:
        if not (BUILD / "libmvnsim_cuda_emulated.so").exists():
            pytest.skip("there is no GPU, and the emulated device is built only where the CUDA toolkit is installed")
        monkeypatch.setenv("MVNSIM_CUDA_MODULE", str(BUILD / "libmvnsim_cuda_emulated.so"))
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("card")
