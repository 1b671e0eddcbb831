#!/usr/bin/env bash
# ./dev aarch64 [PYTEST-ARGS]: cross-builds PPW and runs the recorder's tests under qemu-user.
# Debian's packages are unpacked, not installed. Only a namespace sees them in /usr, and only there
# does the kernel hand AArch64 programs to qemu, which takes Linux 6.7.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
native=${PPW_TEST_BUILD:-$root/build}
build=$root/build/aarch64
triplet=aarch64-linux-gnu

tools=(qemu-user-static {gcc,g++,gfortran}-"$triplet")
libraries=(libc6 libstdc++6 libgomp1 libgfortran5 libomp5-14 libjemalloc2 libtcmalloc-minimal4
    lib{asan8,tsan2,ubsan1} zlib1g-dev
    lib{glib2.0,sqlite3,deflate,dw,iberty,pfm4,xml2,expat1,git2,muparser,yajl,rsvg2,pango1.0}-dev
    libmpich-dev)
# What the tests start under ppwrun must be able to load the recorder.
programs=(bash dash coreutils grep util-linux mpich)
commands=(dash cat dd echo env false grep nice prlimit setsid sleep taskset timeout touch true)

unit_tests=(tests/unit/{chunk,deflate,counters,hwpc_report,probe_text,protocol}_test)

# Unpacks, into a folder, the packages that apt would install whose names match a pattern.
unpack() (
    local folder=$1 pattern=$2 archive
    shift 2
    mkdir -p "$folder/usr/"{bin,lib} "$build/download/archives"
    ln -sfn usr/bin "$folder/bin"
    ln -sfn usr/lib "$folder/lib"
    cd "$build/download/archives"
    apt-get "${apt[@]}" --simulate --no-install-recommends install "$@" |
        awk -v pattern="$pattern" '$1 == "Inst" && $2 ~ pattern { print $2 }' |
        xargs -r apt-get "${apt[@]}" -qq download
    for archive in *.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar -xC "$folder" --keep-directory-symlink \
            --no-same-owner --exclude=./usr/share/{doc,locale,man} --exclude='qemu-[!a]*-static'
        rm "$archive"
    done
)

fetch() {
    local wanted="${tools[*]} ${libraries[*]} ${programs[*]}" apt
    [[ ! -f $build/packages || $(<"$build/packages") != "$wanted" ]] || return 0
    rm -rf "$build"
    mkdir -p "$build/download/lists/partial"
    : >"$build/download/status"
    # With lists of its own, apt takes no package for installed and leaves the machine as it is.
    apt=(-o APT::Sandbox::User=root -o Dir::Cache="$build/download"
        -o Dir::State::lists="$build/download/lists" -o Dir::State::status="$build/download/status")
    apt-get "${apt[@]}" -o APT::Architectures=amd64,arm64 -qq update
    unpack "$build/tools" "^qemu|$triplet|-arm64-cross$" "${tools[@]}"
    apt+=(-o APT::Architecture=arm64 -o APT::Architectures=arm64)
    unpack "$build/arm64" "^(lib|zlib)|-dev$|^($(IFS='|' && echo "${programs[*]}"))$" \
        "${libraries[@]}" "${programs[@]}"
    mv "$build/arm64/usr/include" "$build/tools/usr" # ahead of the machine's, which may be older
    # Debian keeps one architecture's libomp only.
    mv "$build"/arm64/usr/lib/{llvm-14/lib,"$triplet"}/libomp.so.5
    ln -s libomp.so.5 "$build/arm64/usr/lib/$triplet/libomp.so"
    rm -r "$build/download"
    echo "$wanted" >"$build/packages"
}

enter_machine() {
    mount -t overlay overlay /usr -o "lowerdir=$build/tools/usr:/usr:$build/arm64/usr"
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    # The processor has SVE and branch protection. The stack has the room that Linux leaves it.
    export QEMU_CPU=${QEMU_CPU:-max,pauth-impdef=on} QEMU_STACK_SIZE=128M
}

# The compilers run natively, under the names that they would have on an AArch64 machine.
define_compilers() {
    local name
    rm -rf "$build/path"
    mkdir "$build/path"
    for name in clang clang++; do
        printf '#!/bin/bash\nexec /usr/bin/%s --target=%s "$@"\n' "$name" "$triplet" \
            >"$build/path/$name"
        chmod +x "$build/path/$name"
    done
    for name in cc:gcc c++:g++ gcc g++ gfortran ar as gcc-ar ld nm objcopy objdump ranlib strip; do
        ln -s "/usr/bin/$triplet-${name#*:}" "$build/path/${name%:*}"
    done
    ln -s "$build"/arm64/usr/bin/{bash,hydra_pmi_proxy,mpi*.mpich} "$build/path"
}

cross_build() {
    local -x MPICH_CC=$triplet-gcc
    mkdir -p "$build/ppw"
    cd "$build/ppw"
    [[ -f Makefile ]] || ../../../configure --quiet --enable-werror --disable-gui \
        --build="$(../../../build-aux/config.guess)" --host="$triplet" --prefix="$PWD/prefix" \
        --without-openmpi --with-mpich="$build/path/mpicc.mpich" CFLAGS="${CFLAGS:--O2 -g1}" \
        PKG_CONFIG=pkg-config PKG_CONFIG_LIBDIR="/usr/lib/$triplet/pkgconfig:/usr/share/pkgconfig"
    make -s -j"$(nproc)" all
    make -s -j"$(nproc)" "${unit_tests[@]}"
    make -s install LIBTOOLFLAGS=--quiet >/dev/null
}

# The native ppwprof is far quicker, and shows that files pass between the architectures.
run_tests() {
    local name
    export PATH=$build/ppw/prefix/bin:$build/path:$PATH
    cd "$root"
    tests/release/main_job.sh
    mount --bind "$native/prefix/bin/ppwprof" "$build/ppw/prefix/bin/ppwprof"
    mkdir -p "$build/ppw/tests/support"
    ln -sf "$native"/tests/support/{list-notes,list-sync,ppw-script} "$build/ppw/tests/support"
    # The C library's headers are to come from /usr/include, since PPW knows them by that.
    mkdir -p "$build/include/c++"
    mount --bind "/usr/$triplet/include/c++" "$build/include/c++"
    mount --rbind "$build/include" "/usr/$triplet/include"
    # Without their wrapper, the tests of Open MPI and OpenSHMEM skip.
    [[ ! -e /usr/bin/opal_wrapper ]] || mount --bind /dev/null /usr/bin/opal_wrapper
    for name in "${commands[@]}"; do
        mount --bind "$build/arm64/usr/bin/$name" "/usr/bin/$name"
    done
    PPW_TEST_BUILD=$build/ppw PPW_TEST_EMULATED=1 PYTHONDONTWRITEBYTECODE=1 \
        /usr/bin/python3 -m pytest -q -n "$(nproc)" "$@"
}

if [[ ${1:-} != --inside ]]; then
    fetch
    # With processes of its own, so that none outlives it.
    exec unshare --user --map-root-user --mount --pid --mount-proc --kill-child "$0" --inside "$@"
fi
shift
enter_machine
define_compilers
cross_build
run_tests "$@"
