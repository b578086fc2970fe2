#!/usr/bin/env bash
# Proves the Linux installers in a clean Debian root that has no Python.
#
# usage: sudo packaging/check-deb.sh [VENV_WITH_SB3]      (after packaging/build.py)
#
# Needs debootstrap. Without a venv, the installed app creates one, which downloads torch.
# The screenshot is left in build/installed.png.
set -euo pipefail
[ -n "${OWN_MOUNTS:-}" ] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@" # They end with this script.
venv=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
root=$(mktemp -d)
chmod 755 "$root"
trap 'umount -R "$root" 2>/dev/null; rm -rf --one-file-system "$root"' EXIT
mount --bind "$root" "$root"

as_root() { chroot "$root" env DEBIAN_FRONTEND=noninteractive "$@"; }
as_user() { chroot "$root" su - researcher -c "$1"; }
offline() { unshare --net chroot "$root" su - researcher -c "$1"; }
install() { as_root apt-get install -qq -y --no-install-recommends "$@" >/dev/null; }
step() { printf '\n== %s\n' "$1"; }

step "A clean root, and the package with only what it depends on"
debootstrap --variant=minbase bookworm "$root" ${MIRROR:+"$MIRROR"} >/dev/null
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount --make-rslave "$root/dev"
cp dist/*.deb "$root/tmp/app.deb"
cp dist/*.tar.xz "$root/tmp/app.tar.xz"
(cd dist && sha256sum --check SHA256SUMS)
install /tmp/app.deb
if as_root sh -c 'ls /usr/bin/python* 2>/dev/null'; then exit 1; fi
# shellcheck disable=SC2016
if as_root sh -c 'cd /opt/gammadoctor/_internal; LD_LIBRARY_PATH=$PWD ldd PySide6/Qt/plugins/platforms/libqxcb.so | grep "not found"'; then exit 1; fi
as_root useradd --create-home researcher

step "Offline, as an ordinary user"
demo=/opt/gammadoctor/_internal/gammadoctor/resources/demo
offline "gammadoctor diagnose $demo/pendulum-raw-rewards" | grep 'too large for the critic\.'
offline "gammadoctor probe CartPole-v1" | grep 'CartPole-v1 at'
echo "A second start:"
time offline "gammadoctor diagnose $demo/mountaincar >/dev/null"
offline "ls .cache/gammadoctor/numba/*/scanner.scan*.nbc"
install xz-utils
offline "tar xf /tmp/app.tar.xz && gammadoctor/add-to-menu.sh && .local/bin/gammadoctor horizon 0.99" | grep 'Effective horizon'
as_user "rm -r .local/bin .local/share/applications .local/share/mime"

step "The window, and the file type"
install xvfb xauth x11-apps netpbm shared-mime-info desktop-file-utils libglib2.0-bin
as_root desktop-file-validate /usr/share/applications/gammadoctor.desktop
as_user "gio info $demo/mountaincar/events*" | grep 'standard::content-type: application/x-tensorboard-events'
offline "xvfb-run -s '-screen 0 1280x760x24' sh -c 'gammadoctor --demo & sleep 8; xwd -root; kill \$!' | xwdtopnm | pnmtopng" >build/installed.png
[ "$(stat -c %s build/installed.png)" -gt 30000 ]

step "Training from the frozen app, in a separate venv"
if [ -n "$venv" ]; then
    for folder in "$venv" "$("$venv/bin/python" -c 'import sys; print(sys.base_prefix)')"; do
        [ "$folder" != /usr ] || { install python3; continue; }
        mkdir -p "$root$folder"
        mount --bind -o ro "$folder" "$root$folder"
        while [ "$(dirname "$folder")" != / ]; do folder=$(dirname "$folder") && chmod a+x "$root$folder"; done
    done
    install libsqlite3-0 libssl3
    as_user "gammadoctor pythons use '$venv'"
else
    install ca-certificates
    as_user "gammadoctor pythons create --torch cpu"
fi
offline "gammadoctor train Pendulum-v1 --from-run $demo/pendulum-raw-rewards --steps 4096 --wait" | grep 'Finished, with'
offline "gammadoctor cure Pendulum-v1 --set n_steps=256 --steps 512 --seeds 1 --wait" | grep 'normalise_rewards:'

step "Installing over it and removing it leave the user's data alone"
install --reinstall /tmp/app.deb
[ "$(as_user 'gammadoctor jobs' | grep -c Pendulum-v1)" = 2 ]
as_root apt-get purge -qq -y gammadoctor >/dev/null
[ ! -e "$root/opt/gammadoctor" ] && [ ! -L "$root/usr/bin/gammadoctor" ]
as_user "ls .local/share/gammadoctor/jobs/*/job.json"
step "All checks passed"
