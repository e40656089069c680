#!/usr/bin/env bash
# After build-aux/package: installs the tarball's build and the Debian package into temporary directories, and crawls
# with each. Changes nothing outside those directories.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$(mktemp -d)
trap 'rm -r "$root"' EXIT

# The package was built from the unpacked tarball, so this is `make install` after the tarball's `configure && make`.
make -s -C build/package/tree/build-debian install DESTDIR="$root/tarball"
PATH=$root/tarball/usr/bin:$PATH tests/installed.sh
make -s -C build/package/tree/build-debian uninstall DESTDIR="$root/tarball"
if find "$root/tarball" ! -type d | grep .; then
    echo 'make uninstall left the files above' >&2
    exit 1
fi

apt-get -qq install --simulate ./build/package/spoor_*.deb >/dev/null
dpkg-deb --extract build/package/spoor_*.deb "$root/package"
if readelf --dynamic "$root"/package/usr/bin/* | grep -E 'RPATH|RUNPATH'; then
    echo 'The packaged programs load libraries from the build machine' >&2
    exit 1
fi
PATH=$root/package/usr/bin:$PATH tests/installed.sh
