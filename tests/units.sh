#!/usr/bin/env bash
# Checks the systemd units. It needs systemd-analyze 250 or later, and visudo.
# Usage: tests/units.sh BINARY
set -euo pipefail

# The most exposure allowed, in tenths of systemd's scale from 0 (best) to 10.
# `watch` must be able to run sudo, and the word of a failure any sendmail.
declare -rA thresholds=([jobaudit]=20 [jobaudit-send]=20 [jobaudit-publish]=20 [jobaudit-watch]=66 [jobaudit-failed@]=68)

if [[ $# -ne 1 || ! -f $1 || ! -x $1 ]]; then
    echo "usage: $0 BINARY" >&2
    exit 2
fi

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

# Without --recursive-errors=no, a misspelt key is only a warning.
verify() {
    systemd-analyze verify --recursive-errors=no --man=no "$@"
}

originals=$(dirname "$(realpath "$0")")/../config/systemd
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/units" "$folder/misspelt" "$folder/root" "$folder/root/etc"

# The program must exist. A link spares its real path from sed's and systemd's quoting.
ln -s "$(realpath "$1")" "$folder/jobaudit"
units=(jobaudit.service jobaudit.timer jobaudit-send.service jobaudit-send.timer
    jobaudit-watch.service jobaudit-watch.timer jobaudit-publish.service jobaudit-publish.timer
    jobaudit-failed@.service jobaudit-mail.service jobaudit-mail.path)
for unit in "${units[@]}"; do
    sed "s|^ExecStart=/usr/bin/jobaudit |ExecStart=$folder/jobaudit |" \
        "$originals/$unit" >"$folder/units/$unit"
done

for unit in "${units[@]}"; do
    # A bad value for a known key can be a warning too, so any remark on the unit fails.
    if ! remarks=$(verify "$folder/units/$unit" 2>&1) || [[ $remarks == *"$unit"* ]]; then
        fail "$unit: $remarks"
    fi

    cp "$folder"/units/* "$folder/misspelt"
    sed -i 's/^Description=/Descripton=/' "$folder/misspelt/$unit"
    if verify "$folder/misspelt/$unit" 2>/dev/null; then
        fail "this systemd-analyze does not notice a misspelt key in $unit"
    fi
    echo "$unit is valid"
done

for service in "$folder"/units/*.service; do
    # This one only starts another.
    [[ $service != */jobaudit-mail.service ]] || continue
    read -ra command < <(sed -n 's/%i/jobaudit.service/; s/^ExecStart=//p' "$service")
    "${command[@]}" --help >/dev/null || fail "jobaudit has no command ${command[*]:1}"

    most=${thresholds[$(basename "$service" .service)]}
    if ! scores=$(systemd-analyze security --offline=true --threshold="$most" "$service"); then
        echo "$scores" >&2
        fail "${service##*/} is too exposed"
    fi
    grep -o 'Overall exposure.*[0-9]' <<<"$scores"
done

mkdir "$folder/units/jobaudit.service.d"
cp "$originals/sendmail.conf" "$folder/units/jobaudit.service.d"
if ! remarks=$(verify "$folder/units/jobaudit.service" 2>&1) || [[ $remarks == *sendmail.conf* ]]; then
    fail "sendmail.conf: $remarks"
fi
echo "sendmail.conf is valid"

systemd-sysusers --dry-run --root="$folder/root" - <"$originals/jobaudit.sysusers" 2>"$folder/log" ||
    fail "jobaudit.sysusers: $(<"$folder/log")"
echo "jobaudit.sysusers is valid"

visudo -cqf "$originals/../sudoers" || fail "config/sudoers"
echo "sudoers is valid"
