#!/usr/bin/env bash
# Usage: command_line.sh RELUGD
relugd=$1
. "$(dirname "$0")/expect.sh"

# A refusal is status 2, one line on standard error, and nothing else.
refuses() {
    expect 2 "$1" "$relugd" "${@:2}"
    expect 0 '' test "$(wc -l <stderr) $(wc -c <stdout)" = "1 0"
}

expect 0 'Recovered the teacher' "$relugd" train --dim 64 --samples 8d
expect 0 '' test "$(wc -l <stderr)" = 1 # the plan, and no bar off a terminal
expect 0 '"stop": "fitted"' "$relugd" train --dim=8 --teacher-bias -0.5 --json --quiet
expect 0 '' test "$(wc -c <stderr) $(head -c 1 stdout)" = "0 {"
expect 0 'diverged' "$relugd" train --lr 1e6
expect 0 'standard error' "$relugd" grad --teacher -1,2 --init 1,1
expect 0 'x.npy' "$relugd" sample --dim 3 --out data/deep
expect 0 'cpu ' "$relugd" info
expect 2 'overflows' timeout 60 "$relugd" bench --dim 100 --samples 1000 --teacher normal:1e12 --activation square
expect 0 '^relugd [0-9]' "$relugd" --version
expect 0 'train ' "$relugd" --help
expect 0 '--teacher-bias=C' "$relugd" train --help
expect 1 'cannot write the results' sh -c '"$0" info >/dev/full' "$relugd"

refuses "unknown command 'trian'" trian
refuses "unknown option '--dimm'" train --dimm 3
refuses "unknown option '--step'" train --step 1
refuses "unknown option '-d'" train -d 3
refuses "a value must follow '--dim'" train --dim
refuses "no value may follow" train --json=yes
refuses "unexpected word '64'" train 64
refuses "--dim '12x'" train --dim 12x
refuses "--out '--json'" train --out --json
refuses 'no effect on grad' grad --steps 3
refuses 'this needs' train --dim 1e6 --samples 1000d --source stored
refuses 'cannot make the folder' train --out /proc/none
refuses '--force' sample --dim 3 --out data/deep
CUDA_VISIBLE_DEVICES='' refuses 'use --device cpu' train --device cuda
expect 2 'this needs' sh -c 'ulimit -v 500000; "$0" train --dim 4096 --device cpu --source stored' "$relugd"

# Signals the command once its plan is out, and so its handlers are in place.
interrupt() {
    mkfifo "plan-$1"
    "$relugd" train --dim 2 --samples 8 --device cpu --tol 0 --steps 1e15 --out "cut-$1" 2>"plan-$1" &
    exec 3<"plan-$1"
    read -r -u 3
    sleep 1
    kill -s "$1" $!
    wait $!
}
for signal in INT TERM; do
    expect 130 'interrupted' interrupt $signal
    expect 0 '"stop": "interrupted"' cat "cut-$signal/summary.json"
done

# A sweep that is killed, and resumed, writes what an unbroken one does.
sweep=("$relugd" sweep --device cpu --dim 60 --vary samples=2d,4d --steps 3000 --trials 60)
killed() {
    "${sweep[@]}" --out killed &
    until [ "$(cat killed/trials.csv 2>/dev/null | wc -l)" -gt 3 ] || ! kill -0 $!; do :; done
    kill -9 $!
    wait
}
killed 2>/dev/null >/dev/null
expect 0 '120 of 120' "${sweep[@]}" --out killed --resume
expect 0 '120 of 120' "${sweep[@]}" --out unbroken --threads 1
expect 0 '' diff -r killed unbroken -x '*.part'

# A run that is killed again and again, and resumed, writes what an unbroken one does.
long=("$relugd" train --device cpu --dim 40 --runs 3 --batch 50 --tol 0 --steps 200000 --quiet)
for delay in 0.01 0.05 0.1 0.13; do
    (timeout --foreground -s KILL $delay "${long[@]}" --out battered --resume --checkpoint-every 0.02; true) >/dev/null 2>&1
done
expect 0 'completed' "${long[@]}" --out battered --resume
expect 0 'completed' "${long[@]}" --out straight
refuses 'add --resume' "${long[@]:1}" --out straight
expect 0 '' diff -r battered straight -x '*.part' -x summary.json -x checkpoint.rgd

expect 0 'descending \[[#.]+\] step [0-9]+, loss .* left' script -qec \
    "timeout --foreground 2 $relugd train --device cpu --tol 0 --steps 1e9; true" /dev/null

finish
