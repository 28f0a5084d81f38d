#!/bin/sh
# Usage: run.sh SECONDS [npy|table|dimacs|checkpoint]...
# Builds the fuzzers in build-fuzz, and runs each for that long. What they find stays there.
set -eu

seconds=${1:?usage: run.sh SECONDS [npy|table|dimacs|checkpoint]...}
shift
[ $# -gt 0 ] || set -- npy table dimacs checkpoint
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build-fuzz
data=$root/tests/data

cmake -S "$root/tests/fuzz" -B "$build" -DCMAKE_C_COMPILER="${CLANG:-clang-22}"
for reader in "$@"; do
    cmake --build "$build" --target "fuzz-$reader"
    corpus=$build/corpus-$reader
    mkdir -p "$corpus" "$build/scratch"
    case $reader in
    npy) cp "$data"/files/*.npy "$corpus" ;;
    table) for file in "$data"/files/*.?sv "$data"/files/*.txt; do
        head -n 4 "$file" >"$corpus/${file##*/}"
    done ;;
    dimacs) printf 'c seed\np cnf 3 2\n1 -2 3 0\n-1\n2 0\n%%\n0\n' >"$corpus/seed" ;;
    checkpoint) cp "$data"/checkpoint-*.rgd "$corpus" ;;
    esac
    (cd "$build/scratch" && "$build/fuzz-$reader" -max_total_time="$seconds" -max_len=4096 \
        -timeout=20 -artifact_prefix="$build/$reader-" "$corpus")
done
