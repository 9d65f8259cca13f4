#!/bin/sh
# Makes the images beside it, with buildah. The second layer deletes a file of the first, whose token must still be found.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
build() { buildah --root "$work/root" --runroot "$work/run" --storage-driver vfs "$@"; }

{ seq 300; echo 'tok_layer00 tok_layer001'; } > .env
echo 'tok_layer00 tok_layer002' | gzip -n > notes.gz
first=$(build from scratch)
build copy "$first" .env /app/.env
build commit --timestamp 0 "$first" base
second=$(build from --pull-never base)
rm "$(build mount "$second")/app/.env"
build copy "$second" notes.gz /app/notes.gz
build config --env KEY=tok_config00 "$second"
build commit --timestamp 0 "$second" app

rm -f "$here/docker.tar" "$here/oci.tar"
build push app "docker-archive:$here/docker.tar:app:latest"
build push --compression-format zstd app "oci-archive:$here/oci.tar:app:latest"
