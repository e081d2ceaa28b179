#!/usr/bin/env bash
# Builds the table readers under libFuzzer and the sanitizers, and runs them.
# Usage: fuzz.sh BUILD FOLDER SECONDS. BUILD has the library; FOLDER keeps the corpus and any failing input.
set -euo pipefail
build=$1 folder=$2 seconds=$3
cd "$(dirname "$0")/.."

mkdir -p "$folder/corpus"
clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I. -Iinclude \
  tests/fuzz/table_fuzzer.cpp host/io/*.cpp -o "$folder/table_fuzzer" \
  -L"$build" -Wl,-rpath,"$build" -lmvnsim -lcsv -lfmt
"$folder/table_fuzzer" "$folder/corpus" -dict=tests/fuzz/words.dict -artifact_prefix="$folder/" \
  -max_total_time="$seconds" -max_len=400 -len_control=0 -timeout=10
