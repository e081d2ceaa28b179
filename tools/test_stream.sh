#!/usr/bin/env bash
# Puts the draws through dieharder, and tests 10^11 normals of each precision. Usage: test_stream.sh BUILD
set -euo pipefail
program=$1/mvnsim_stream_quality

# Dieharder itself calls tests 5, 6, 7 and 14 unsound. Of those that it repeats for many tuple sizes or lags, these are a few.
tests=(0 1 2 3 4 8 9 10 11 12 13 15 16 17 100 101 102 "200 -n 1" "200 -n 4" "200 -n 8" "201 -n 2" "201 -n 3" "202 -n 5"
  "203 -n 0" "203 -n 1" "203 -n 6" 204 205 206 207 208 209)

for stream in "f64 1" "f32 1" "f64 8"; do
  log=$1/dieharder-${stream// /-}.log
  # Each test goes on where the last one stopped, and a weak result gets more samples until it passes or fails.
  # shellcheck disable=SC2086
  { "$program" words $stream || true; } | for test in "${tests[@]}"; do
    # Test 17 takes longer than all the others together, so only one stream gets it.
    [[ $test == 17 && $stream != "f64 1" ]] && continue
    dieharder -g 200 -d $test -Y 1 -k 2 -D test_name -D ntuple -D psamples -D pvalues -D assessment
  done >"$log"
  grep -q dab_monobit2 "$log"  # Dieharder takes the end of its input for success.
  echo "${stream% *}, ${stream#* } seeds: $(grep -o 'PASSED\|WEAK\|FAILED' "$log" | sort | uniq -c | xargs), in $log"
done
for type in f64 f32; do
  echo "$type:"
  "$program" fit $type 1e11
done
! grep FAILED "$1"/dieharder-*.log
