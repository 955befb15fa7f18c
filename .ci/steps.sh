# shellcheck shell=bash
# Runs and times the steps of .ci/run. Each adds a row to a table, which is printed at the exit.

LOGS=$(mktemp -d)
declare -A STARTED=() # the process of each step in the background

# Usage: step NAME COMMAND...
step() {
    local name=$1 status=0 result=passed start=$SECONDS TIMEFORMAT='%0R %0U %0S' wall user system
    printf '\n== %s (at %d s)\n' "$name" "$start"
    # In a subshell, the time of another step that ends meanwhile is not counted as this one's.
    ({ time "${@:2}" 2>&3; } 3>&2 2>"$LOGS/$name.time") || status=$? result=FAILED
    read -r wall user system <"$LOGS/$name.time"
    printf '%-22s %6s %8d %8d %8d\n' "$name" "$result" "$start" "$wall" $((user + system)) | tee -a "$LOGS/table"
    return "$status"
}

# Usage: start NAME COMMAND...
# Runs a step in the background. Its output is held back until `finish NAME`.
start() {
    step "$@" &>"$LOGS/$1.log" &
    STARTED[$1]=$!
}

finish() {
    local status=0
    wait "${STARTED[$1]}" || status=$?
    unset "STARTED[$1]"
    cat "$LOGS/$1.log"
    return "$status"
}

summarise() {
    local status=$? name
    for name in "${!STARTED[@]}"; do
        finish "$name" || status=1
    done
    printf '\n%-22s %6s %8s %8s %8s\n' step result 'start, s' 'wall, s' 'CPU, s'
    sort -n -k 1.30 "$LOGS/table"
    ! grep -q FAILED "$LOGS/table" || status=1
    rm -r "$LOGS"
    if ((status)); then echo "Failed after $SECONDS s"; else echo "Passed in $SECONDS s"; fi
    exit "$status"
}
trap summarise EXIT
