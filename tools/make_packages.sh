#!/usr/bin/env bash
# Builds the sdist, from it a wheel that carries its own libraries, and runs the main jobs from that wheel in an empty
# environment. Usage: make_packages.sh VENV FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$1/bin:$PATH
dist=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A wheel must not carry an MPI, which only its own launcher can start. It does carry GCC 16's C++ library, which is newer
# than that of most systems.
MVNSIM_MPI=OFF LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL" python -m build --outdir "$work"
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
with numpy.testing.assert_raises_regex(ValueError, "eigenvalue"):
    mvnsim.Normal(None, [[1, 2], [2, 1]])
PYTHON
# These errors cross from one copy of the C++ library to another.
echo 'n = [' >bad.toml
for line in "study bad.toml" "sample --cov identity:2 --mean 1 -n 1"; do
  status=0
  # shellcheck disable=SC2086
  clean/bin/mvnsim $line || status=$?
  ((status == 2))
done
ls -lh "$dist"
