#!/usr/bin/env bash
# fresh.sh CHECKOUT TREE: runs the README's two commands on the last commit, in a minimal Debian 12
# made in TREE, as an ordinary user with sudo. It must have a mount namespace of its own.
set -euo pipefail
checkout=$1 tree=$2

# shellcheck disable=SC2016 # a field of apt's
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1)
debootstrap --variant=minbase --include=sudo bookworm "$tree" "$mirror"
cp /etc/hosts "$tree/etc"
echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/unsynced"
# The tree shares this machine's network and processes, so its packages must start no service.
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$tree/usr/sbin/policy-rc.d"
chroot "$tree" useradd --create-home user
echo 'user ALL = NOPASSWD: ALL' >"$tree/etc/sudoers.d/user"
git clone -q "file://$checkout" "$tree/home/user/ppw"
chroot "$tree" chown -R user: /home/user

# Under chroot, a process may not make the user namespaces that some tests need.
mount --bind "$tree" "$tree"
for folder in dev proc sys; do
    mount --rbind "/$folder" "$tree/$folder"
done
cd "$tree"
pivot_root . mnt
hash -r
umount --lazy /mnt
exec setpriv --reuid=user --regid=user --init-groups --reset-env \
    sh -c 'cd ~/ppw && ./dev demo && ./dev test'
