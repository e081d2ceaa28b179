"""Fixtures for the tests that drive the built command."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MVNSIM_BUILD", ROOT / "build/release")).resolve()
EMULATED = BUILD / "libmvnsim_cuda_emulated.so"
ON_A_DEVICE = re.compile(
    "sample|logpdf|wishart|statistics|clt|study|check|bench|fit|hotelling|normality|outliers|boxcox|transform|"
    "condition|marginal|affine|repair|pca|ellipsoid|independence|entropy|kl|probability|risk"
)


class Command:
    """Runs mvnsim in a folder of its own, on one device."""

    def __init__(self, folder, device, environment=None):
        self.folder = folder
        self.device = device
        self.environment = {**os.environ, "MVNSIM_CUDA_MODULE": "", **(environment or {})}

    def arguments(self, line):
        words = line.split() if isinstance(line, str) else line
        chooses = self.device and "--device" not in words and words and ON_A_DEVICE.fullmatch(str(words[0]))
        return [BUILD / "mvnsim", *words, *(["--device", self.device] if chooses else [])]

    def run(self, line, status=0, environment=None, **options):
        result = subprocess.run(
            self.arguments(line),
            cwd=self.folder,
            env={**self.environment, **(environment or {})},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
            **options,
        )
        assert result.returncode == status, result.stderr
        return result

    def start(self, line, **options):
        return subprocess.Popen(self.arguments(line), cwd=self.folder, env=self.environment, **options)

    def json(self, line, **options):
        return json.loads(self.run(line + " --json", **options).stdout)

    def error(self, line, status=2, **options):
        result = self.run(line, status, **options)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def cpu(tmp_path):
    return Command(tmp_path, "cpu")


@pytest.fixture
def emulated(tmp_path):
    if not EMULATED.exists():
        pytest.skip("the emulated device is built only where the CUDA toolkit is installed")
    return Command(tmp_path, "cuda", {"MVNSIM_CUDA_MODULE": str(EMULATED)})


@pytest.fixture
def gpu(tmp_path):
    command = Command(tmp_path, "cuda")
    if reason := command.json("info").get("why_not_cuda"):
        pytest.skip(f"no GPU: {reason}")
    return command


@pytest.fixture(params=["cpu", "emulated", "gpu"])
def anywhere(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def unsanitized():
    cache = BUILD / "CMakeCache.txt"
    if cache.exists() and "MVNSIM_SANITIZE:BOOL=ON" in cache.read_text():
        pytest.skip("the sanitizers change what this measures")
