#!/bin/sh
# Gives the portable app a menu entry, a command and the event-file type, for this user only.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
icons=$share/icons/hicolor/scalable/apps

mkdir -p "$HOME/.local/bin" "$share/applications" "$share/mime/packages" "$icons"
ln -sf "$here/gammadoctor" "$HOME/.local/bin/gammadoctor"
cp "$here/gammadoctor.svg" "$icons"
cp "$here/gammadoctor.xml" "$share/mime/packages"
{
    grep -v '^Exec=' "$here/gammadoctor.desktop"
    printf 'Exec="%s" %%F\n' "$HOME/.local/bin/gammadoctor"
} >"$share/applications/gammadoctor.desktop"
if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$share/applications"; fi
echo "Added. The command is $HOME/.local/bin/gammadoctor."
