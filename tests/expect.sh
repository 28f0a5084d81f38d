# Assertions for the shell tests, which run in a folder of their own.
set -u
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
passed=0 failed=0

# expect STATUS PATTERN COMMAND...: the command exits so, and prints a match on either stream.
expect() {
    local status=$1 pattern=$2
    shift 2
    "$@" >stdout 2>stderr
    local got=$?
    if [ "$got" -eq "$status" ] && { [ -z "$pattern" ] || grep -qE -e "$pattern" stdout stderr; }; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $* exited with $got; wanted $status and /$pattern/"
        cat stdout stderr
    fi
}

finish() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ]
}
