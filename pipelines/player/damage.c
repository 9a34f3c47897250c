/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Demuxers skip damaged bytes without a word, and the frames' times then look
 * like those of a paused recording. But a container is a chain of units, each
 * of which says where the next one begins, and only damage breaks that chain.
 */

#include "audit.h"

#define BROKEN 0
#define TS_PACKET 188

typedef struct {
  gsize seen; /* the offset of its last packet, or 0 */
  gint64 due; /* the bytes that its current frame still lacks */
  guint8 counter;
} TsStream;

typedef struct {
  const guint8 *data;
  gsize size, at, padding;
  guint64 end; /* where the container says that it ends, or 0 */
  guint8 head[3 * TS_PACKET]; /* the bytes from @at, with zeros past the end */
  gsize unit; /* the size of every packet or frame */
  gsize restart; /* where a transport stream's counters last began anew */
  TsStream streams[0x2000], *video; /* the last stream to start a picture */
  gboolean has_two_videos;
} Walk;

/* Each step gives the distance to the next unit. It enters a list of units by
 * stepping over its header alone. */
typedef guint64 (*Step) (Walk *walk);

static gboolean
is_at (const Walk *walk, gsize offset, const gchar *name)
{
  return memcmp (walk->head + offset, name, strlen (name)) == 0;
}

static gboolean
has_name (const guint8 *name)
{
  return g_ascii_isprint (name[0]) && g_ascii_isprint (name[1]) &&
      g_ascii_isprint (name[2]) && g_ascii_isprint (name[3]);
}

/* Some cameras append other data to an MP4, so something that is no box is a
 * hole only if a fragment follows it. */
static guint64
step_mp4 (Walk *walk)
{
  static const gchar fragment[] = "moof\0\0\0\x10mfhd";
  const gsize left = walk->size - walk->at;
  const guint64 size = GST_READ_UINT32_BE (walk->head) == 1
      ? GST_READ_UINT64_BE (walk->head + 8)
      : GST_READ_UINT32_BE (walk->head);
  const gboolean is_needed = is_at (walk, 4, "mdat") ||
      is_at (walk, 4, "moov") || is_at (walk, 4, "moof");

  /* A fragment's samples follow it in a box of their own. */
  if (is_at (walk, 4, "moof") && size + 8 > left)
    return left + 1;
  if (size >= 8 && (is_needed || (size <= left && has_name (walk->head + 4))))
    return size;
  return memmem (walk->data + walk->at, left, fragment, sizeof fragment - 1)
      ? BROKEN
      : left;
}

/* An AVI that was written to a pipe has all ones in place of its size, and some
 * count their first eight bytes too. Chunks start at even offsets, and some
 * cameras pad them with zeros to fill a sector. */
static guint64
step_avi (Walk *walk)
{
  const guint64 size = GST_READ_UINT32_LE (walk->head + 4);

  if (is_at (walk, 0, "RIFF") && size != G_MAXUINT32)
    walk->end = walk->at + size;
  if (is_at (walk, 0, "RIFF") || is_at (walk, 8, "movi"))
    return 12;
  if (walk->at % 2 || walk->head[0] == 0)
    return ++walk->padding <= 512 ? 1 : BROKEN;
  walk->padding = 0;
  return has_name (walk->head) ? 8 + size : BROKEN;
}

/* An element has an ID and a size, and the leading zeros of each give its
 * length. The IDs of the top levels have four bytes, and a cluster holds only a
 * few others. A size of all ones is unknown. */
static guint64
step_matroska (Walk *walk)
{
  const guint8 *head = walk->head;
  const guint id_length = 9 - g_bit_storage (head[0]);

  if (!head[0] || !head[id_length] ||
      (id_length != 4 &&
          !strchr ("\xa0\xa3\xa7\xab\xaf\xbf\xe7\xec\x58", *head)))
    return BROKEN;

  const guint length = 9 - g_bit_storage (head[id_length]);
  const guint64 unknown = G_MAXUINT64 >> (64 - 7 * length);
  const guint64 size =
      GST_READ_UINT64_BE (head + id_length) >> (64 - 8 * length) & unknown;
  const gboolean is_segment = is_at (walk, 0, "\x18\x53\x80\x67");
  const gboolean is_cluster = is_at (walk, 0, "\x1f\x43\xb6\x75");

  /* A block starts with its track's number. */
  if (head[0] == 0xa3 && head[id_length + length] == 0)
    return BROKEN;
  if (is_segment && size != unknown)
    walk->end = walk->at + id_length + length + size;
  return id_length + length + (is_segment || is_cluster ? 0 : size);
}

/* The packets of each stream count from 0 to 15, and a frame may state its
 * size. Where files were joined, the counters start again after a new table of
 * programs, which is stream 0. */
static guint64
step_transport_stream (Walk *walk)
{
  const guint8 *head = walk->head;
  const guint pid = GST_READ_UINT16_BE (head + 1) & 0x1fff;
  const guint8 counter = head[3] & 15;
  const gboolean has_options = head[3] & 0x20;
  const guint8 *payload = head + (has_options ? 5 + head[4] : 4);
  const gboolean starts_frame = head[1] & 0x40 &&
      GST_READ_UINT24_BE (payload) == 1;
  TsStream *stream = &walk->streams[pid];

  /* The file may begin within a packet, and packets may have extra bytes. */
  for (gsize unit = TS_PACKET; !walk->unit && unit <= 204; unit += 4) {
    if (head[0] == 0x47 && head[unit] == 0x47 && head[2 * unit] == 0x47)
      walk->unit = unit;
  }
  if (!walk->unit)
    return 1;
  if (head[0] != 0x47)
    return BROKEN;

  /* Those may come before each packet, and then none follow the last. */
  const gsize step = walk->size - walk->at == TS_PACKET ? TS_PACKET
                                                        : walk->unit;
  if (pid == 0 && counter <= 1)
    walk->restart = walk->at;
  if (!(head[3] & 0x10) || !(stream->seen || starts_frame))
    return step;

  const gboolean may_jump = !stream->seen ||
      (has_options && head[4] && head[5] & 0x80) ||
      (starts_frame && counter <= 1 && walk->restart > stream->seen);
  /* A packet may be sent twice. */
  if (!may_jump && counter != (stream->counter + 1) % 16)
    return memcmp (head, walk->data + stream->seen - 1, TS_PACKET) ? BROKEN
                                                                   : step;
  if (starts_frame && payload[3] >> 4 == 0xe) {
    walk->has_two_videos |= stream->seen && walk->video != stream;
    walk->video = stream;
  }
  if (starts_frame)
    stream->due = 6 + GST_READ_UINT16_BE (payload + 4);
  stream->due -= head + TS_PACKET - payload;
  stream->counter = counter;
  stream->seen = walk->at + 1;
  return step;
}

/* A line of text precedes each frame, and the second shows the frames' size. */
static guint64
step_y4m (Walk *walk)
{
  const guint8 *newline = memchr (walk->head, '\n', sizeof walk->head);

  if (!newline || (walk->at && !is_at (walk, 0, "FRAME")))
    return BROKEN;

  const gsize line = newline + 1 - walk->head;
  if (walk->at && !walk->unit) {
    const guint8 *frame = walk->data + walk->at + line;
    const gsize left = walk->size - walk->at - line;
    const guint8 *next = memmem (frame, left, "FRAME", 5);

    walk->unit = next ? (gsize) (next - frame) : left;
  }
  return line + walk->unit;
}

/* A page lists the sizes of its parts, and a stream's last page says so. */
static guint64
step_ogg (Walk *walk)
{
  guint64 size = 27 + walk->head[26];

  for (guint i = 0; i < walk->head[26]; i++)
    size += walk->head[27 + i];
  walk->end = walk->head[5] & 4 ? 0 : G_MAXUINT64;
  return is_at (walk, 0, "OggS") ? size : BROKEN;
}

/* A bare Motion JPEG file has no sizes, but each frame has an end marker. */
static guint64
step_jpeg (Walk *walk)
{
  const guint8 *start = walk->data + walk->at;
  const gsize left = walk->size - walk->at;
  const guint8 *end = memmem (start, left, "\xff\xd9", 2);

  if (end)
    return end + 2 - start;
  return is_at (walk, 0, "\xff\xd8") ? left + 1 : left;
}

void
damage_check (Audit *audit)
{
  static const struct {
    const gchar *reader;
    Step step;
  } formats[] = {
    { "GstQTDemux", step_mp4 },
    { "GstAviDemux", step_avi },
    { "GstMatroskaDemux", step_matroska },
    { "GstTSDemux", step_transport_stream },
    { "GstY4mDec", step_y4m },
    { "GstOggDemux", step_ogg },
    { "GstJpegDec", step_jpeg },
  };
  g_autoptr (GMappedFile) file = g_mapped_file_new (audit->path, FALSE, NULL);
  g_autofree Walk *walk = g_new0 (Walk, 1);
  Step step = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (g_strcmp0 (audit->reader, formats[i].reader) == 0)
      step = formats[i].step;
  }
  if (!file || !step)
    return;
  walk->data = (const guint8 *) g_mapped_file_get_contents (file);
  walk->size = g_mapped_file_get_length (file);
  while (walk->at < walk->size) {
    const gsize left = walk->size - walk->at;

    memset (walk->head, 0, sizeof walk->head);
    memcpy (walk->head, walk->data + walk->at, MIN (left, sizeof walk->head));
    /* A large AVI has further parts. Anything else after the end is ignored. */
    if (walk->end && walk->at >= walk->end && !is_at (walk, 8, "AVIX")) {
      if (memcmp (walk->head, walk->data, 4) == 0)
        audit_add_loss (audit, "The output leaves out a second, joined file");
      return;
    }

    const guint64 distance = step (walk);
    if (distance == BROKEN) {
      audit_add_loss (audit, "The input is damaged near byte %" G_GSIZE_FORMAT,
          walk->at);
      return;
    }
    walk->at += MIN (distance, left + 1);
  }

  gboolean truncated = MAX (walk->at, walk->end) > walk->size;
  for (gsize i = 0; i < G_N_ELEMENTS (walk->streams); i++)
    truncated |= walk->streams[i].due > 0;
  if (walk->has_two_videos && audit->with_sound)
    audit_add_loss (audit, "The output leaves out a second program or video");
  if (truncated)
    audit_add_loss (audit, "The input is truncated");
}
