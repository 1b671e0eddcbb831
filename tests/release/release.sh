#!/usr/bin/env bash
# ./dev release [CHECK...]: builds and installs the last commit in each way that users do.
# Each check runs in a mount namespace, with overlays or a root of its own, so nothing stays.
set -euo pipefail

all_checks=(distcheck deb tarball clone bare fresh)
root=$(cd "$(dirname "$0")/../.." && pwd)
export PPW_RELEASE_FOLDER=${PPW_RELEASE_FOLDER:-$root/build/release/$(git -C "$root" rev-parse --short HEAD)}
results=$PPW_RELEASE_FOLDER
jobs=$(nproc)

make_tarball() {
    git clone -q "file://$root" "$work/dist"
    cd "$work/dist"
    autoreconf --install
    ./configure --quiet
    make -s dist
    tar -tf ppw-*.tar.gz | cut -d/ -f2- >"$work/packed"
    if git ls-files | grep -vxF -f "$work/packed" -e .gitignore -e .ci/run; then
        echo "the tarball lacks these files"
        return 1
    fi
    mv ppw-*.tar.gz "$results"
}

# Also hides the checkout, once the check has what it needs of it.
enter_sandbox() {
    local folder
    mkdir "$work/layers" "$work/tree"
    mount -t tmpfs layers "$work/layers"
    for folder in usr etc var; do
        mkdir "$work/layers/$folder"{,-work}
        mount -t overlay overlay "/$folder" \
            -o "lowerdir=/$folder,upperdir=$work/layers/$folder,workdir=$work/layers/$folder-work"
    done
    install -m 755 "$root/tests/release/main_job.sh" "$work"
    cd "$work/tree"
}

unpack() {
    tar -xf "$results"/ppw-*.tar.gz --strip-components=1
}

as_nobody() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups \
        env -i PATH=/usr/local/bin:/usr/bin:/bin "$@"
}

# Runs the main job with neither the build tree nor the checkout there.
use_installed() {
    cd /
    rm -rf "$work/tree"
    mount -t tmpfs hidden "$root"
    ldconfig
    test "$(as_nobody ppw-config --prefix)" = "$1"
    as_nobody "$work/main_job.sh"
    as_nobody man -w ppwrun
}

install_from_source() {
    ./configure --quiet "$@"
    make -s -j"$jobs"
    make -s install
    use_installed /usr/local
}

check_distcheck() {
    unpack
    ./configure --quiet
    make -s -j"$jobs" distcheck
}

check_deb() {
    mkdir ppw
    cd ppw
    unpack
    env -u CFLAGS dpkg-buildpackage --build=binary --no-sign --jobs="$jobs"
    cp ../*.deb "$results"
    cp ../ppw-gui_*.deb "$work"
    if dpkg-deb --field ../ppw_*.deb Depends | grep -E 'gtk|mpi'; then
        echo "the package for nodes must need neither GTK nor an MPI"
        return 1
    fi
    dpkg --no-triggers --install ../ppw_*.deb
    use_installed /usr
    dpkg --no-triggers --install "$work"/ppw-gui_*.deb
    as_nobody ppw --version
    dpkg --no-triggers --purge ppw-gui ppw
    test ! -e /usr/bin/ppwrun
}

check_tarball() {
    unpack
    install_from_source
    as_nobody ppw --version
}

check_clone() {
    git clone -q "file://$root" .
    autoreconf --install
    install_from_source
    as_nobody ppw --version
}

# With no GTK and none of the optional libraries and tools.
check_bare() {
    rm -rf /usr/include/{gtk-3.0,gtksourceview-4,otf2,babeltrace2,perfmon,papi.h} \
        /usr/include/*/{babeltrace2,otf2} /usr/bin/{mpicc*,cmark-gfm} \
        /usr/lib/{,*/}pkgconfig/{gtk,gdk-[3xw],otf2,babeltrace2}*.pc \
        /usr/lib/*/lib{gtk-3,gdk-3,gtksourceview-4,pfm,papi,babeltrace2}.*
    unpack
    if ./configure --quiet; then
        echo "configure still finds GTK"
        return 1
    fi
    install_from_source --disable-gui
    test -z "$(as_nobody ppw-config --features)"
    test ! -e /usr/local/bin/ppw
}

if [[ ${1:-} == --inside ]]; then
    work=$3
    if [[ $2 == dist ]]; then
        make_tarball
    elif [[ $2 == fresh ]]; then
        "$root/tests/release/fresh.sh" "$root" "$work/tree"
    else
        enter_sandbox
        "check_$2"
    fi
    exit
fi

# In a process of its own, since `set -e` does not hold in a function that `if` calls.
run_check() {
    local work status=0
    work=$(mktemp -d)
    chmod 755 "$work"
    SECONDS=0
    unshare --mount "$0" --inside "$1" "$work" >"$results/$1.log" 2>&1 || status=$?
    rm -rf --one-file-system "$work"
    if ((status)); then
        tail -n 20 "$results/$1.log"
        echo "FAILED $1; see $results/$1.log"
    else
        echo "passed $1 in $SECONDS s"
    fi
    return "$status"
}

(($#)) || set -- "${all_checks[@]}"
for check; do
    [[ " ${all_checks[*]} " == *" $check "* ]] ||
        { echo "dev: there is no check '$check'; there are ${all_checks[*]}" >&2; exit 2; }
done
((EUID == 0)) || { echo "dev: release mounts overlays, so it must run as root" >&2; exit 2; }

mkdir -p "$results"
compgen -G "$results/ppw-*.tar.gz" >/dev/null || run_check dist
failures=0
for check; do
    run_check "$check" || failures=$((failures + 1))
done
echo "$(($# - failures)) passed, $failures failed. The tarball and packages are in $results"
((failures == 0))
