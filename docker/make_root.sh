#!/usr/bin/env bash
# Builds spare, and fills a new folder with all that the image holds. Usage: make_root.sh FOLDER
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tools/environment.sh
source "$here/../tools/environment.sh"

image=$(realpath -m "$1")
umask 022
mkdir "$image"
activate_environment "$here/.."
"$here/../run" install "$image/usr/local"
rm -r "$image/usr/local/share"/{bash-completion,zsh,spare/systemd}

# ldd cannot see what LibTorch's CUDA build opens while it runs.
shopt -s nullglob
opened=()
if wants_cuda; then
  opened=("$SPARE_ENV"/lib/{libmkl_{def,mc3,avx2,avx512,vml_*},libnvrtc,libnvrtc-builtins}.so.*)
fi

# Each keeps its path, since the libraries have the place of the certificates built in.
{
  printf '%s\n' "${opened[@]}" "$SPARE_ENV"/ssl/{cacert,cert}.pem
  ldd "$image/usr/local/bin/spare" | grep -o '/[^ ]*'
} | xargs realpath --no-symlinks | sort -u | while read -r file; do
  real=$(realpath "$file")
  if [[ $real == "$SPARE_ENV"/* ]]; then
    install -D "$real" "$image$real"
    mkdir -p "$image$(dirname "$file")"
    # ldd shows only one of the names by which a library is needed.
    find -L "$(dirname "$file")" -maxdepth 1 -samefile "$real" ! -path "$real" \
      -exec ln -sf "$real" "$image{}" \;
  else
    install -D "$file" "$image$file"
  fi
done

install -D -m 644 "$SPARE_ENV/ssl/cacert.pem" "$image/etc/ssl/certs/ca-certificates.crt"
echo 'spare:x:65532:65532::/cache:' >"$image/etc/passwd"
echo 'spare:x:65532:' >"$image/etc/group"
# A new Docker volume takes the mode of the folder that it is mounted on.
install -d -m 1777 "$image"/{cache,store,tmp}
install -d "$image"/{dev,proc,sys}
