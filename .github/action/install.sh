#!/usr/bin/env bash
# Installs the action's own checkout into a new virtual environment, and leaves PATH alone.
set -euo pipefail

action=$(cd "$GITHUB_ACTION_PATH" && pwd)
# Out of the workspace, where the pull request could supply a pip.py or a .python-version.
cd "$RUNNER_TEMP"
environment=$(mktemp -d "$RUNNER_TEMP/torchfix-XXXXXX")

for candidate in python3 python "${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}"/Python/3.*/*/bin/python3; do
  if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null &&
    "$candidate" -I -m venv --clear "$environment"; then
    python=$environment/bin/python
    [[ -e $python ]] || python=$environment/Scripts/python.exe
    "$python" -I -m pip install --quiet --disable-pip-version-check "$action"
    echo "python=$python" >>"$GITHUB_OUTPUT"
    exit 0
  fi
done
echo "::error title=torchfix::No Python 3.11 or later with venv was found; run actions/setup-python first."
exit 2
