#!/usr/bin/env bash
# Drives the daemon's page in a real browser.
#
#   run.sh BINARY [STEP]...      lint and specs, if none is named
#
#   lint     tsc, eslint and prettier on the page; eslint and prettier on this folder
#   specs    Playwright, with Chromium
#   firefox  a smoke test, which needs Firefox, xvfb-run and the corpus
#
# Needs npm, a BINARY that was built where npm was at hand, and Chromium: $CHROMIUM, or `chromium` on
# PATH, or else Debian's, which root gets installed. The specs on real characters need RIGCAST_CORPUS.
# The tools, and screenshots of failures, go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/page
[ $# -gt 0 ] || { echo "usage: $0 BINARY [lint|specs|firefox]..." >&2; exit 2; }
RIGCAST=$(absolute "$1")
export RIGCAST RIGCAST_REPOSITORY=$repository RIGCAST_TEST_RESULTS=$tools/results
shift
[ $# -gt 0 ] || set -- lint specs

install_chromium() {
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "install Chromium, or set CHROMIUM to its program" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
}

install_node "$here" "$tools/specs" --ignore-scripts
for step in "$@"; do
    case $step in
    lint)
        install_node "$repository/page" "$tools/source" --ignore-scripts
        (cd "$tools/source" && node generate.mjs "$RIGCAST_REPOSITORY/proto" && npm run --silent lint)
        (cd "$tools/specs" && node_modules/.bin/eslint . &&
            ../source/node_modules/.bin/prettier --config ../source/.prettierrc.json --check --log-level warn .)
        ;;
    specs)
        [ -n "${CHROMIUM:-}" ] || command -v chromium >/dev/null || install_chromium
        (cd "$tools/specs" && node_modules/.bin/playwright test)
        ;;
    firefox)
        FIREFOX=${FIREFOX:-$(command -v firefox || command -v firefox-esr)} || { echo "install Firefox" >&2; exit 1; }
        (cd "$tools/specs" && FIREFOX=$FIREFOX xvfb-run -a node_modules/.bin/playwright test firefox)
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
