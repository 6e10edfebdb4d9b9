# shellcheck shell=bash
# Puts promtool on PATH, for the tests of the alerts. Sourced by ./run, after environment.sh.
#
# conda-forge's Prometheus lacks it, so it is unpacked from the system's package, which needs no root.

unpack_promtool() (
  exec 9>"${cache:?}/lock" >&2
  flock 9
  [[ -x $1/promtool ]] && return
  echo "Fetching promtool with apt into $1. This happens once."
  rm -rf "$1.part"
  mkdir -p "$1" "$1.part/lists/partial"
  cd "$1.part" || exit
  local apt=(apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  # Before Debian 13, it is a part of the server's package.
  "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus
  dpkg-deb --extract ./*.deb files
  mv files/usr/bin/promtool "$1"
  rm -rf "$1.part"
)

find_promtool() {
  if ! command -v promtool >/dev/null && command -v apt-get >/dev/null; then
    unpack_promtool "$cache/promtool"
    PATH=$PATH:$cache/promtool
  fi
}
