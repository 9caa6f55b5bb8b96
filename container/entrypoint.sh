# Runs heldout as root, which can contain student code whatever the kernel, and then gives the
# files that it wrote to the owner of the folder.
started=$(mktemp)
touch --date='-2 seconds' "$started"

if [ "${1-}" = serve ]; then
    shift
    set -- serve --host 0.0.0.0 --url http://127.0.0.1:8642 "$@"
fi

trap : INT TERM HUP  # tini sends these to heldout too, and this script must outlive it
heldout "$@"
status=$?
if [ "$(stat --format=%u /work)" != 0 ]; then
    find /work -xdev -user 0 -cnewer "$started" -exec chown -h --reference=/work {} +
fi
exit $status
