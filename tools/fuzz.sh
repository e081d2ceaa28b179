#!/usr/bin/env bash
# Builds the table readers under libFuzzer and the sanitizers, and runs them.
# Usage: fuzz.sh BUILD FOLDER SECONDS. BUILD has the library; FOLDER keeps the corpus and any failing input.
set -euo pipefail
build=$1 folder=$2 seconds=$3
cd "$(dirname "$0")/.."

mkdir -p "$folder/corpus"
clang++-22 --gcc-install-dir="$(dirname "$(g++ -print-libgcc-file-name)")" \
  -Wl,-rpath,"$(dirname "$(g++ -print-file-name=libstdc++.so.6)")" \
  -std=c++23 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I. -Iinclude \
  tests/fuzz/table_fuzzer.cpp host/io/*.cpp -o "$folder/table_fuzzer" \
  -L"$build" -Wl,-rpath,"$build" -lmvnsim -lcsv -lfmt
"$folder/table_fuzzer" "$folder/corpus" -dict=tests/fuzz/words.dict -artifact_prefix="$folder/" \
  -max_total_time="$seconds" -max_len=400 -len_control=0 -timeout=10
