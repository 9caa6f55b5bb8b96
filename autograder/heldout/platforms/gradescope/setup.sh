#!/bin/bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
umask 022
root=/autograder

export DEBIAN_FRONTEND=noninteractive
apt-get update
install() { apt-get install -y --no-install-recommends "$@"; }
install python3-venv libseccomp2

# Take the first of the course's Pythons that the system offers, or else have uv fetch the last.
base=
for version in $(cat "$root/source/pythons.txt"); do
    install "python$version-venv" && base=/usr/bin/python$version && break
done
if [ -z "$base" ]; then
    /usr/bin/python3 -m venv "$root/uv"
    "$root/uv/bin/pip" install --no-cache-dir uv
    "$root/uv/bin/uv" python install --no-bin --install-dir "$root/python" "$version"
    base=$(echo "$root"/python/cpython-"$version".*/bin/python3)
fi

# A venv of its own, since Gradescope's harness needs the system's Python left as it is.
"$base" -m venv "$root/venv"
python=$root/venv/bin/python
"$python" -m pip install --no-cache-dir --only-binary :all: -r "$root/source/requirements.txt"

cd "$root/source/engine"
"$python" -m compileall -q .
# The self-test fills jail/. In a container, doing that on each run would copy every library.
mkdir -p "$root/results" "$root/source/jail"
chmod 700 "$root/source" "$root/results"

# Better a failed build today than a class of ungraded submissions.
"$python" -E -s -m heldout.platforms.gradescope.selftest "$root"
