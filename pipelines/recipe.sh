# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Each recipe includes this file, which parses its arguments. A recipe with an
# option of its own first sets `own_option`, as getopts takes it, and `own_help`.
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 2
}

usage="Usage: ${0##*/} [OPTION...] INPUT
INPUT is a camera such as /dev/video0, a video or picture, a URI such as
rtsp://camera/stream, a .raw file of frames, or 'test'.
  -o OUTPUT        Write a .mkv, .mp4, .mov, .webm, .png, .jpg or .raw file.
  -s WIDTHxHEIGHT  The frames' size. A .raw file needs it.
  -r RATE          The frame rate of a camera, or of a file that has none:
                   9, 8.7 or 30000/1001.${own_help:+
  $own_help}"

declare -A option=()
while getopts "ho:s:r:${own_option:-}" letter; do
  [[ $letter != h ]] || exec echo "$usage"
  [[ $letter != '?' ]] || fail "$usage"
  option[$letter]=${OPTARG-}
done
shift $((OPTIND - 1))
(($# == 1)) || fail "$usage"
input=$1
output=${option[o]:-}
# shellcheck disable=SC2018,SC2019,SC2034 # Extensions are ASCII in any locale.
extension=$(tr A-Z a-z <<<"${output##*.}")
[[ -n $output || -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] ||
  fail "There is no display: name a file with -o"

fields=
width=
nearest=
number='([1-9][0-9]{0,4})'
if [[ -v option[s] ]]; then
  [[ ${option[s]} =~ ^${number}[xX]$number$ ]] || fail "Not a size: ${option[s]}"
  width=${BASH_REMATCH[1]}
  height=${BASH_REMATCH[2]}
  ((width <= 16384 && height <= 16384)) || fail "Sizes go up to 16384x16384"
  fields+=,width=$width,height=$height
fi
if [[ -v option[r] ]]; then
  if [[ ${option[r]} =~ ^$number(/$number)?$ ]]; then
    fields+=,framerate=${BASH_REMATCH[1]}/${BASH_REMATCH[3]:-1}
  elif [[ ${option[r]} =~ ^([0-9]{1,4})\.([0-9]{1,4})$ && ${option[r]} == *[1-9]* ]]; then
    fields+=,framerate=$((10#${option[r]/./}))/$((10 ** ${#BASH_REMATCH[2]}))
  else
    fail "Not a frame rate: ${option[r]}"
  fi
fi

# The plugin and the player come from the build, or else are the installed ones.
# Installing this file sets `plugins` to where the plugin is installed.
here=$(dirname "${BASH_SOURCE[0]}")
plugins=$here/../build/gst
export GST_PLUGIN_PATH=${GST_PLUGIN_PATH:+$GST_PLUGIN_PATH:}$plugins
PATH=${GST_PLUGIN_PATH%%:*}/../pipelines:$plugins/../pipelines:$here:$PATH

# play CAPS ELEMENT... runs frames of the camera's CAPS through the elements.
# A recipe sets `nearest` if scaling must not mix its samples.
play() {
  command -v clfilters-play >/dev/null ||
    fail "clfilters-play is not built or installed: run ./demo once"
  exec clfilters-play ${nearest:+--nearest} "$1$fields" "${*:2}" "$input" \
    ${output:+"$output"}
}
