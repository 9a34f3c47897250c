/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads from a file what GStreamer's demuxers do not pass on. They play what is
 * left of a truncated AVI or fragmented MP4, and give that as its duration.
 * Only the sizes in the file show that there was more. */

#include "container.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <unistd.h>

/* An MP4 is a row of boxes. Each starts with its size and its type, and a size
 * of 1 means that a longer size follows. Some cameras append other data, so
 * only a box of samples or an index counts as cut. */
static Container
inspect_boxes (gint fd, off_t file_size)
{
  Container found = { 0 };
  guint8 box[16];
  off_t at = 0;

  while (pread (fd, box, sizeof box, at) == sizeof box) {
    const gboolean is_fragment = memcmp (box + 4, "moof", 4) == 0;
    const guint64 size = GST_READ_UINT32_BE (box) == 1
        ? GST_READ_UINT64_BE (box + 8)
        : GST_READ_UINT32_BE (box);

    if (size < 8)
      break;
    found.fragmented |= is_fragment;
    if (size > (guint64) (file_size - at)) {
      found.truncated = is_fragment || memcmp (box + 4, "mdat", 4) == 0 ||
          memcmp (box + 4, "moov", 4) == 0;
      break;
    }
    at += (off_t) size;
  }
  return found;
}

static gboolean
says_top_field_first (gint fd)
{
  /* Matroska's FlagInterlaced and FieldOrder, whose value is 1 or 9 for that.
   */
  g_autoptr (GRegex) sign =
      g_regex_new ("^YUV4MPEG2[^\\n]* It|\\x9a\\x81\\x01\\x9d\\x81[\\x01\\x09]",
          G_REGEX_RAW, 0, NULL);
  gchar header[8192];
  const gssize size = pread (fd, header, sizeof header, 0);

  return size > 0 && g_regex_match_full (sign, header, size, 0, 0, NULL, NULL);
}

Container
container_inspect (const gchar *path)
{
  const gint fd = g_open (path, O_RDONLY, 0);
  Container found = { 0 };
  guint8 start[8];

  if (fd < 0)
    return found;

  const off_t size = lseek (fd, 0, SEEK_END);
  if (pread (fd, start, sizeof start, 0) == sizeof start &&
      memcmp (start, "RIFF", 4) == 0) {
    /* An AVI that was written to a pipe has all ones in place of its size. */
    const guint32 riff_size = GST_READ_UINT32_LE (start + 4);

    found.truncated = riff_size != G_MAXUINT32 && riff_size > size - 8;
  } else {
    found = inspect_boxes (fd, size);
  }
  found.top_field_first = says_top_field_first (fd);
  close (fd);
  return found;
}
