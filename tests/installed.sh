#!/usr/bin/env bash
# Checks that the spoord and spoor on PATH crawl and serve the dashboard. Needs only bash, to run in a minimal root.
set -euo pipefail
SPOOR_STATE=$(mktemp -d)
export SPOOR_STATE
cd "$SPOOR_STATE"
spoord --demo --listen 127.0.0.1:0 >log 2>&1 &
trap 'kill $! && wait $!; rm -r "$SPOOR_STATE"' EXIT

get_page() {
    local url
    url=$(cat url)
    exec 3<>"/dev/tcp/127.0.0.1/${url##*:}"
    printf 'GET /%s HTTP/1.0\r\n\r\n' "$1" >&3
    cat <&3
}

until [[ $(spoor show 1 --json 2>/dev/null) =~ \"fetched\":\ ?[0-9]{2} ]]; do
    ((SECONDS < 120)) || { cat log; exit 1; }
    sleep 0.5
done
[[ $(get_page '') =~ src=\"([^\"]+\.js)\" ]]
[[ $(get_page "${BASH_REMATCH[1]#./}") == HTTP/1.?\ 200* ]]
echo 'The installed programs crawl, and serve the dashboard.'
