# Installs the tools that the interop suites and the benchmark's peers need. Sourced by their run.sh.
# The tools go to $RIGCAST_TOOLS, or else target/tools.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
all_tools=${RIGCAST_TOOLS:-$repository/target/tools}
export PIP_DISABLE_PIP_VERSION_CHECK=1

absolute() { echo "$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"; }

# once STAMP WANTED COMMAND...
# Runs COMMAND, unless the file STAMP shows that it has succeeded for the same WANTED text.
once() {
    [ "$2" != "$(cat "$1" 2>/dev/null)" ] || return 0
    "${@:3}" >&2
    echo "$2" >"$1"
}

# install_python ENVIRONMENT REQUIREMENTS...
# Prefers Python 3.11, since Blender's wheel is for no other.
install_python() {
    [ -x "$1/bin/python" ] || "$(command -v python3.11 || echo python3)" -m venv "$1"
    local requirements
    for requirements in "${@:2}"; do
        once "$1/$(basename "$(dirname "$requirements")")-$(basename "$requirements").installed" "$(cat "$requirements")" \
            "$1/bin/pip" install --quiet --no-compile --requirement "$requirements"
    done
}

# install_programs PREFIX PACKAGE...
install_programs() {
    command -v micromamba >/dev/null || { echo "micromamba is needed, to install ${*:2}" >&2; exit 1; }
    once "$1/installed" "${*:2}" micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}"
}

# install_node FOLDER COPY [ARGUMENT OF npm ci]...
# Node finds packages beside a script, so FOLDER is used from a COPY that has its packages.
install_node() {
    mkdir -p "$2"
    find "$2" -mindepth 1 -maxdepth 1 ! -name node_modules -exec rm -r {} +
    tar -C "$1" --exclude ./node_modules --exclude ./src/gen -c . | tar -C "$2" -x
    once "$2/node_modules/installed" "$(cat "$2/package-lock.json")" \
        npm ci --prefix "$2" --no-audit --no-fund --loglevel error "${@:3}"
}
