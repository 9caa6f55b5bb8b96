#!/bin/bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
umask 022
root=/autograder

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends python3 python3-venv libseccomp2

# A venv of its own, since Gradescope's harness needs the system's Python left as it is.
/usr/bin/python3 -m venv "$root/venv"
python=$root/venv/bin/python
"$python" -m pip install --no-cache-dir --no-deps --only-binary :all: -r "$root/source/requirements.txt"
"$python" -m pip check

cd "$root/source/engine"
"$python" -m compileall -q .
# The self-test fills jail/. In a container, doing that on each run would copy every library.
mkdir -p "$root/results" "$root/source/jail"
chmod 700 "$root/source" "$root/results"

# Better a failed build today than a class of ungraded submissions.
"$python" -E -s -m heldout.platforms.gradescope.selftest "$root"
