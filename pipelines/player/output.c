/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the elements that show the frames or write them to a file. */

#include "output.h"

/* H.264 in 4:2:0 has even sides, so an odd one loses a row or a column. With a
 * VBV buffer, x264 would cap the bit rate. */
#define H264 \
  "videoconvert ! videoscale method=nearest-neighbour add-borders=false ! " \
  "video/x-raw,format=I420,width=[2,32768,2],height=[2,32768,2] ! " \
  "x264enc tune=zerolatency speed-preset=veryfast pass=qual " \
  "vbv-buf-capacity=0"

/* These formats each have one range. Between two 8-bit formats, videoconvert
 * only relabels a range, so the frames go through 16 bits. */
#define CONVERT(caps) \
  "videoconvert ! video/x-raw,format={ARGB64,GRAY16_BE} ! " \
  "videoconvert dither=none ! video/x-raw," caps " ! "
#define PNG CONVERT ("format={RGB,GRAY16_BE}") "pngenc"
#define JPEG CONVERT ("format=I420,colorimetry=1:4:0:0") "jpegenc quality=95"
#define VP8 \
  CONVERT ("format=I420,colorimetry=bt601") \
  "vp8enc deadline=1 end-usage=cq cq-level=8 target-bitrate=100000000"

#define SOUND(element) "queue ! audioconvert ! audioresample ! " element
#define AAC SOUND ("avenc_aac")
#define MUX(muxer) " ! " muxer " name=mux ! filesink name=sink async=false"

/* Each frame replaces the file, so the queue skips those that fall behind. */
#define LAST(picture) \
  "queue leaky=downstream max-size-buffers=1 ! " picture \
  " ! multifilesink name=sink async=false"

static const Output screen = { NULL, OUTPUT_SCREEN,
  "videoconvert ! autovideosink", SOUND ("autoaudiosink") };

static const Output files[] = {
  { ".mkv", OUTPUT_VIDEO, H264 MUX ("matroskamux"), AAC },
  { ".mp4", OUTPUT_VIDEO, H264 MUX ("mp4mux"), AAC },
  { ".mov", OUTPUT_VIDEO, H264 MUX ("qtmux"), AAC },
  { ".webm", OUTPUT_VIDEO, VP8 MUX ("webmmux"), SOUND ("opusenc") },
  { ".png", OUTPUT_PICTURE, LAST (PNG) },
  { ".jpg", OUTPUT_PICTURE, LAST (JPEG) },
  { ".jpeg", OUTPUT_PICTURE, LAST (JPEG) },
  { ".raw", OUTPUT_RAW, "filesink name=sink async=false" },
};

const Output *
output_find (const gchar *path, GError **error)
{
  if (!path)
    return &screen;

  const gchar *extension = strrchr (path, '.');
  g_autoptr (GString) known = g_string_new (NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++) {
    if (extension && g_ascii_strcasecmp (extension, files[i].extension) == 0)
      return &files[i];
    g_string_append_printf (known, " %s", files[i].extension);
  }
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "Cannot tell the format of %s. Its extension must be one of:%s", path,
      known->str);
  return NULL;
}
