# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The project's scripts share these functions, which install and build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

base_packages=(
  gcc libc6-dev meson pkg-config libglib2.0-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  ocl-icd-opencl-dev pocl-opencl-icd
  gstreamer1.0-{tools,x,libav} gstreamer1.0-plugins-{base,good,bad,ugly}
)

# install_packages [PACKAGE...] also installs what building and playing need.
install_packages() {
  local wanted=("${base_packages[@]}" "$@") missing=() as_root=() package

  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your"
    echo "system's equivalents of: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null |
      grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  # Scripts may run side by side, and apt-get fails if another one is at work.
  flock "$root/tools" "${as_root[@]}" apt-get -qq update
  flock "$root/tools" "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# build DIRECTORY [MESON_OPTION...]
build() {
  local directory=$1
  shift

  if [[ -f $directory/build.ninja ]]; then
    set -- --reconfigure "$@"
  fi
  echo "Building in $directory"
  local log
  if ! log=$(meson setup "$@" "$directory" "$root" 2>&1 &&
    meson compile -C "$directory" 2>&1); then
    echo "$log" >&2
    return 1
  fi
}
