# What the studies share. Source it with $root set to the project's folder. It leaves the shell in
# a scratch folder, which goes when the script ends.
set -eu
export LC_ALL=C

bnn=$(command -v "${BNN:-$root/build/bnn}") || {
    echo "error: no bnn at ${BNN:-$root/build/bnn}; build it, or set BNN" >&2
    exit 1
}
case $bnn in /*) ;; *) bnn=$PWD/$bnn ;; esac
command -v jq >/dev/null || { echo "error: this script needs jq" >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
cd "$scratch"

# fit MODEL DATA OPTION...: fits, and keeps the summary. Warnings go to standard error.
fit() {
    "$bnn" fit "$@" -o fit --force --json >summary.json
}

# fitted KEY: a figure from that summary.
fitted() {
    jq -r ".$1" summary.json
}

# scored DATA KEY: a score of that fit on other rows.
scored() {
    "$bnn" score fit "$1" --json 2>/dev/null | jq -e ".outputs.y.$2"
}
