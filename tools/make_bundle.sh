#!/usr/bin/env bash
# Gathers a finished release build into a folder for an offline GPU node. Usage: make_bundle.sh BUILD FOLDER COMMIT
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1 bundle=$2

if [[ ! -f $build/libmvnsim_cuda.so ]]; then
  echo "make_bundle: this build has no CUDA module; put nvcc on the PATH" >&2
  exit 1
fi
mkdir -p "$bundle"/{bin,bench/peers,python/mvnsim,source}
echo "$3" >"$bundle/COMMIT"
install bench/bundle/run.py "$bundle/run"
cp bench/{compare,tables}.py "$bundle/bench"
cp bench/peers/*.py "$bundle/bench/peers"
cp bench/bundle/CMakeLists.txt "$bundle/source"
cp -r --parents cmake/{Options,Cuda}.cmake include kernels/{backend.hpp,common,cuda} "$bundle/source"

cp tests/python/frameworks.py "$bundle/python"
cp "$build"/python/mvnsim/*.{py,so} "$bundle/python/mvnsim"

programs=("$build"/{mvnsim,mvnsim_tests,mvnsim_example_particles,mvnsim_peer_curand{,_emulated},libmvnsim_cuda{,_emulated}.so})
install -s "${programs[@]}" "$bundle/bin"
# The node has its own C runtime, driver and toolkit.
ldd "${programs[@]}" | awk '$2 == "=>" && $3 ~ /^\// {print $1, $3}' | sort -u |
  grep -vE '^lib(c|m|dl|rt|pthread|cu[a-zA-Z]*|nv[a-zA-Z]*)\.so' |
  while read -r name path; do install -s "$path" "$bundle/bin/$name"; done

echo "$bundle holds $(du -sm "$bundle" | cut -f1) MiB. Copy it to the node, and there start ./run in it."
