#!/usr/bin/env bash
# Builds the sdist, from it a wheel that carries its own libraries, and runs the main jobs from that wheel in an empty
# environment. Usage: make_packages.sh VENV FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$1/bin:$PATH
dist=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A wheel must not carry an MPI, which only its own launcher can start.
MVNSIM_MPI=OFF python -m build --outdir "$work"
mkdir -p "$dist"
rm -f "$dist"/mvnsim-*
mv "$work"/*.tar.gz "$dist"
auditwheel repair --exclude 'libcuda.so*' --exclude 'libcublas*' --exclude 'libcusolver*' -w "$dist" "$work"/*.whl

cd "$work"
python -m venv clean
clean/bin/pip install --quiet --disable-pip-version-check "$dist"/*.whl
unset LD_LIBRARY_PATH
clean/bin/mvnsim sample --cov ar1:32:0.9 -n 1e4 --seed 7 -o draws.npy
clean/bin/python - <<'PYTHON'
import mvnsim, numpy
normal = mvnsim.Normal(None, 0.9 ** abs(numpy.subtract.outer(range(32), range(32))))
numpy.testing.assert_allclose(normal.sample(10_000, seed=7), numpy.load("draws.npy"), atol=1e-12)
PYTHON
ls -lh "$dist"
