# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Each recipe includes this file, which parses its arguments and gives it a
# source and a sink.
set -euo pipefail

fail() {
  echo "$1" >&2
  exit 2
}

usage="Usage: ${0##*/} [-s WIDTHxHEIGHT] [-o OUTPUT] INPUT
INPUT is a camera such as /dev/video0, a video or picture, a .raw file of
frames of that size, or 'test'. OUTPUT is a Matroska or .raw file."

size=
output=
while getopts s:o: option; do
  case $option in
    s) size=${OPTARG,,} ;;
    o) output=$OPTARG ;;
    *) fail "$usage" ;;
  esac
done
shift $((OPTIND - 1))
(($# == 1)) || fail "$usage"
input=$1

[[ $size =~ ^([1-9][0-9]*x[1-9][0-9]*)?$ ]] || fail "Not a size: $size"
[[ $input == test || -r $input ]] || fail "Cannot read $input"
[[ -n $output || -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]] ||
  fail "There is no display: name a file with -o"
[[ ! $input -ef $output ]] || fail "The output would overwrite the input"
dimensions=${size:+,width=${size%x*},height=${size#*x}}

built=$(dirname "${BASH_SOURCE[0]}")/../build/gst
export GST_PLUGIN_PATH=${GST_PLUGIN_PATH:-$built}

# camera CAPS sets `source` to the elements that deliver CAPS from the input.
# Files go in by descriptor, so that gst-launch never parses their names.
camera() {
  local caps=$1 format=${1#*format=}

  if [[ $input == test ]]; then
    source=(videotestsrc num-buffers=30)
    [[ $caps != image/jpeg ]] || source+=(! jpegenc)
  elif [[ -c $input ]]; then
    source=(v4l2src device=/dev/fd/3)
  elif [[ ${input,,} == *.raw ]]; then
    [[ -n $size ]] || fail "A .raw file needs its size: -s WIDTHxHEIGHT"
    source=(filesrc location=/dev/fd/3)
    if [[ $caps == video/x-bayer* ]]; then
      source+=("blocksize=$((${size/x/*}))")
      caps+=,framerate=30/1
    else
      format=${format//_/-}
      source+=(! rawvideoparse "format=${format,,}" "width=${size%x*}"
        "height=${size#*x}" framerate=30/1)
    fi
  else
    source=(filesrc location=/dev/fd/3 ! decodebin ! videoconvert ! videoscale)
    [[ $caps != image/jpeg ]] || caps=video/x-raw
  fi
  source+=(! "$caps$dimensions")
}

# play ELEMENT... runs the source through the elements, to the screen or the output.
play() {
  local sink=(videoconvert ! autovideosink)

  [[ $input == test ]] || exec 3<"$input"
  if [[ -n $output ]]; then
    # H.264 needs even sides.
    sink=(videoconvert ! videoscale
      ! "video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2]"
      ! x264enc tune=zerolatency speed-preset=veryfast pass=qual
      ! matroskamux ! filesink location=/dev/fd/4)
    [[ ${output,,} != *.raw ]] || sink=(filesink location=/dev/fd/4)
    exec 4>"$output"
  fi
  exec gst-launch-1.0 -e "${source[@]}" ! "$@" ! queue ! "${sink[@]}"
}
