#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""What goes into the player comes out, or the player says what did not and fails."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
from harness import (
    PLAY,
    PROGRAMS,
    assert_colours,
    assert_tone,
    count_frames,
    decode,
    encode,
    ffmpeg,
    main,
    probe,
    random,
    recipe,
    run,
)

H264 = "-pix_fmt yuv420p -c:v libx264 -preset veryfast"
LEVELS = np.array([0, 2, 5, 8, 14, 30, 128, 240, 250, 255], "u1")


def tone(seconds):
    return f"-f lavfi -i sine=440:d={seconds}"


def moving(path, seconds, options=H264):
    """Writes a clip of 25 frames a second, each of which has bytes of its own."""
    ffmpeg(f"-f lavfi -i testsrc2=s=64x48:r=25:d={seconds} {options} {path}")
    return path


def save(path, frames, pixels, options=""):
    height, width = frames.shape[1:3]
    source = f"-f rawvideo -pix_fmt {pixels} -s {width}x{height} -i -"
    ffmpeg(f"{source} {options} {path}", frames.tobytes())
    return path


def join(path, *parts):
    Path(path).write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    return path


def packets(path):
    """Gives the offset and the size of each packet of the video."""
    lines = probe(path, "packet=codec_type,pos,size").split()
    fields = (line.split(",") for line in lines if line.startswith("video"))
    return [(int(offset), int(size)) for _, size, offset, *_ in fields]


def frame_times(path):
    lines = probe(path, "frame=media_type,best_effort_timestamp_time").split()
    return np.array([float(x.split(",")[1]) for x in lines if x.startswith("video")])


def loudness(path):
    """Says for each hundredth of a second whether the tone sounds."""
    sound = np.frombuffer(ffmpeg(f"-i {path} -ar 4000 -ac 1 -f s16le -"), "<i2")
    return np.abs(sound[: len(sound) // 40 * 40]).reshape(-1, 40).max(1) > 500


def test_gray_keeps_its_levels():
    steps = np.tile(LEVELS.repeat(16), (1, 16, 1))
    save("8.png", steps, "gray")
    save("16.png", steps.astype("<u2") * 257, "gray16le")
    save("8.mkv", steps, "gray", "-c:v ffv1 -color_range pc")
    gray = [PLAY[0], "video/x-raw,format=GRAY16_LE", "identity"]
    demo = [PROGRAMS / "demo", "-f", "identity"]
    for *command, output in (
        (*PLAY, "8.png", "o.png"),
        (*PLAY, "16.png", "o.mkv"),
        (*PLAY, "8.mkv", "o.mkv"),
        (*gray, "16.png", "o.mp4"),
        (*gray, "16.png", "o.webm"),
        (*gray, "8.png", "o.jpg"),
        (*demo, "8.png", "-o", "demo.mkv"),
    ):
        run(*command, output)
        levels = decode(output)[0, 8, 8:160:16]
        assert np.abs(levels - LEVELS[:, None]).max() <= 3, (command, output, levels)


def test_gray_gives_the_same_as_rgb():
    gray = random.integers(0, 256, (1, 21, 38), "u1")
    run(*PLAY, save("gray.png", gray, "gray"), "gray.raw")
    run(*PLAY, save("rgb.png", np.stack([gray] * 3, -1), "rgb24"), "rgb.raw")
    assert Path("gray.raw").read_bytes() == Path("rgb.raw").read_bytes()


def test_deep_colour_pictures():
    for pixels in "rgb48be", "rgba64be":
        encode("deep.png", f"-pix_fmt {pixels}", frames=1)
        assert "10 of the input's 16 bits" in run(*PLAY, "deep.png", "o.mkv")
        assert_colours(decode("o.mkv")[0])


def test_jpeg_with_full_chroma():
    """Each stripe is half as high as a row of this JPEG's blocks."""
    stripes = np.array([[(192, 48, 32)], [(32, 48, 192)]] * 2, "u1")
    frames = stripes.repeat(8, 0).repeat(32, 1)[None]
    for path in "a.jpg", "a.mkv":
        save(path, frames, "rgb24", "-c:v mjpeg -q:v 1 -pix_fmt yuvj444p")
        run(*PLAY, path, "o.png")
        assert_colours(decode("o.png")[0], stripes)


def test_many_channels():
    run(*PLAY, encode("4.mkv", f"{tone(0.5)} {H264} -ac 4 -c:a pcm_s16le"), "o.mp4")
    assert probe("o.mp4", "stream=channels").split() == ["4"]
    encode("8.mkv", f"{tone(0.5)} {H264} -ac 8 -c:a flac")
    said = run(*PLAY, "8.mkv", "o.mp4")
    (kept,) = probe("o.mp4", "stream=channels").split()
    assert kept == "8" or f"8 channels are mixed down to {kept}" in said, said


def test_trimmed_mp4():
    moving("whole.mp4", 6, f"{tone(6)} {H264}")
    ffmpeg("-ss 4 -i whole.mp4 -c copy cut.mp4")
    run(*PLAY, "cut.mp4", "o.mp4")
    assert count_frames("o.mp4") == 50
    assert_tone("o.mp4", 1.95)


def test_trimmed_avi():
    """Its first B-frames refer to a frame that was cut off, which is no loss."""
    ffmpeg(f"-ss 1.3 -i {moving('whole.avi', 2, '-bf 2')} -c copy cut.avi")
    run(*PLAY, "cut.avi", "o.mp4")
    assert count_frames("o.mp4") == count_frames("cut.avi")


def test_mp4_without_an_edit_list():
    run(*PLAY, moving("a.mp4", 1, f"{H264} -use_editlist 0"), "o.mp4")
    assert count_frames("o.mp4") == 25


def test_paused_video_keeps_its_sound_in_step():
    for path, seconds, pause in ("a.ts", 4, "1,2.2"), ("a.mp4", 10, "1,8.6"):
        options = f"-vf select='not(between(t,{pause}))' -vsync vfr"
        moving(path, seconds, f"{tone(seconds)} {H264} -ar 16000 {options}")
        run(*PLAY, path, "o.mkv")
        assert np.ptp(frame_times("o.mkv") - frame_times(path)) < 0.01
        sounds = loudness("o.mkv")
        assert seconds * 100 - 5 < sounds.sum() <= len(sounds) < seconds * 100 + 25


def test_sound_that_starts_late():
    """A transport stream gives it a decoder before it has been seen."""
    for start in 30, 8:
        late = f"-itsoffset {start} {tone(1)} -s 16x16"
        run(*PLAY, moving("a.ts", start + 1, f"{late} {H264}"), "o.mkv")
        sounds = loudness("o.mkv")
        assert abs(sounds.argmax() / 100 - frame_times("o.mkv")[0] - start) < 0.06
        assert sounds.sum() > 95 and int(probe("o.mkv", "stream=sample_rate")) >= 44100
    run(*PLAY, moving("a.mpg", 9, late), "o.mkv")
    assert loudness("o.mkv").sum() > 95
    # Nothing can make GStreamer read this track.
    run(*PLAY, moving("a.flv", 9, late), "o.mkv", succeeds=False)


def test_sound_that_is_announced_and_never_comes():
    for seconds in 6, 20:
        moving("a.ts", seconds, f"{tone(1)} {H264} -s 16x16")
        stream = np.fromfile("a.ts", "u1").reshape(-1, 188)
        stream[(stream[:, 1] & 31 != 1) | (stream[:, 2] != 1)].tofile("mute.ts")
        run(*PLAY, "mute.ts", "o.mp4")
        assert count_frames("o.mp4") == seconds * 25


def test_sound_with_wrong_times():
    """GStreamer 1.22 gives these packets times that overlap."""
    for path, codec in ("a.mov", "pcm_s24le -ar 96000"), ("a.avi", "adpcm_ima_wav"):
        run(*PLAY, moving(path, 1, f"{tone(1)} -c:a {codec}"), "o.mkv")
        assert loudness("o.mkv").sum() > 95


def test_repeated_time_delays_no_later_frame():
    times = "setts=ts='if(eq(N,2),PREV_INPTS,PTS*0.8)'"
    ffmpeg(f"-i {moving('a.mkv', 2, '-c:v ffv1')} -c copy -bsf:v {times} b.mkv")
    run(*PLAY, "b.mkv", "o.mkv")
    assert np.ptp((frame_times("o.mkv") - frame_times("b.mkv"))[5:]) < 0.01


def test_uncompressed_avi():
    run(*PLAY, encode("a.avi", "-c:v rawvideo -pix_fmt bgr24"), "o.mkv")
    assert_colours(decode("o.mkv")[-1])


def test_short_tracks():
    for video, sound in (6, 0.5), (0.4, 6):
        run(*PLAY, moving("a.mp4", video, f"{tone(sound)} {H264}"), "o.mkv")
        assert count_frames("o.mkv") == video * 25
        assert_tone("o.mkv", sound)


def test_mp4_that_is_longer_than_its_header_says():
    """The header covers only the first fragment, and no index follows the last."""
    fragments = "-s 16x16 -g 10 -movflags frag_keyframe+skip_trailer"
    run(*PLAY, moving("a.mp4", 40, f"{tone(40)} {H264} {fragments} -ar 8000"), "o.mp4")
    assert count_frames("o.mp4") == 1000


def test_sound_stays_in_step():
    """A pipe has no duration, so its MP4 is fragmented, and has no edit list."""
    moving("late.mkv", 2, f"-itsoffset 1 {tone(1)} {H264} -c:a pcm_s16le")
    run(*PLAY, "late.mkv", "file.mp4")
    pipe = 'cat late.mkv | "$@" /dev/stdin pipe.mp4'
    run("sh", "-c", pipe, "sh", *PLAY)
    for path in "file.mp4", "pipe.mp4":
        options = "-af aresample=1000:async=1:first_pts=0 -f s16le -"
        sound = np.frombuffer(ffmpeg(f"-copyts -i {path} {options}"), "<i2")
        assert abs(np.argmax(np.abs(sound) > 500) - 1000) < 45, path
        assert count_frames(path) == 50


def test_streams_without_times():
    moving("bare.mjpeg", 0.8, "")
    moving("bare.h264", 0.8)
    for path, output in ("bare.mjpeg", "o.mkv"), ("bare.h264", "o.mp4"):
        run(*PLAY, path, output)
        assert count_frames(output) == 20
    run(PROGRAMS / "demo", "-f", "identity", "-o", "o.mkv", "bare.mjpeg")
    assert count_frames("o.mkv") == 20
    run(PLAY[0], "image/jpeg,framerate=10/1", "identity", "bare.mjpeg", "o.mp4")
    assert probe("o.mp4", "stream=duration") == "2.000000\n"


def test_scaled_depths_are_not_mixed():
    depths = np.full((1, 48, 64), 1234, "<u2")
    depths[..., 31:], depths[:, 7:37, 3:27] = 3001, 0
    save("depths.png", depths, "gray16le")
    for size in "37x21", "100x75":
        recipe("depth-cleanup", "-s", size, "-o", "o.raw", "depths.png")
        assert set(np.fromfile("o.raw", "<u2")) == {0, 1234, 3001}


def test_changes_in_mid_stream():
    encode("1.h264", H264)
    encode(
        "2.h264",
        "-s 128x96 -r 20 -pix_fmt yuvj444p -color_range pc -colorspace smpte170m",
    )
    both = join("both.h264", "1.h264", "2.h264")
    for path in "o.mkv", "o.mp4", "o.webm":
        assert "size changes to 128x96" in run(*PLAY, both, path)
        frames = decode(path)
        assert frames.shape == (count_frames(both), 48, 64, 3)
        assert_colours(frames[0])
        assert_colours(frames[-1])


def test_joined_files_with_other_streams():
    moving("1.ts", 1, f"{tone(1)} {H264}")
    other = "-s 32x32 -ar 32000 -ac 2 -mpegts_start_pid 400 -output_ts_offset 1"
    moving("2.ts", 1, f"{tone(1)} {H264} {other}")
    run(*PLAY, join("both.ts", "1.ts", "2.ts"), "o.mp4")
    assert count_frames("o.mp4") == 50
    assert_tone("o.mp4", 1.9)


def test_joined_files_that_are_not_read_on():
    for part in "a.mkv", "a.avi":
        both = join(f"both-{part}", moving(part, 0.4), part)
        assert "second, joined file" in run(*PLAY, both, "o.mkv", succeeds=False)


def test_field_order():
    for path, codec, order, flags in (
        ("top.mpg", "-c:v mpeg2video -s 64x50", "tff", "1,1"),
        ("bottom.mpg", "-c:v mpeg2video", "bff", "1,0"),
        ("top.mp4", H264, "tff", "1,1"),
        ("top.y4m", "", "tff", "1,1"),
        ("top.mkv", "-c:v ffv1 -level 1", "tff", "1,1"),
        ("bottom.mkv", "-c:v ffv1 -level 1", "bff", "1,0"),
        ("top.mov", "-c:v v210", "tff", "1,1"),
        ("bottom.mov", "-c:v v210", "bff", "1,0"),
    ):
        fields = f"-vf setfield={order} -top {flags[-1]}"
        if "ffv1" not in codec:
            fields += " -flags +ildct+ilme"
        moving(path, 0.4, f"{fields} {codec}")
        run(*PLAY, path, "o.mkv")
        found = probe("o.mkv", "frame=interlaced_frame,top_field_first").split()
        assert [line[:3] for line in found] == [flags] * 10, (path, found)


def test_odd_sides_keep_every_row_and_column():
    frames = np.full((2, 21, 37), 60, "u1")
    frames[:, -1], frames[..., -1] = 200, 200
    expected = np.pad(frames[-1], (0, 1), "edge")[..., None]
    for pixels in "yuv420p", "yuv420p10le":
        save("odd.mkv", frames, "gray", f"-pix_fmt {pixels} -c:v ffv1")
        run(*PLAY, "odd.mkv", "o.mp4")
        assert np.abs(decode("o.mp4")[-1] - expected).max() < 12
    run(*PLAY, "odd.mkv", "o.raw")
    luma = np.fromfile("o.raw", "u1").reshape(2, 21, 38, 2)[..., 0]
    assert luma[..., -1].min() > 150 and np.array_equal(luma[..., -1], luma[..., -2])
    run(*PLAY, "odd.mkv", "o.png")
    assert np.abs(decode("o.png")[-1] - frames[-1, ..., None]).max() <= 3


def test_tiny_frames_are_enlarged():
    for path in "o.mp4", "o.webm":
        run(*PLAY, encode("tiny.mkv", "-s 8x8 -sws_flags neighbor -c:v ffv1"), path)
        assert decode(path).shape == (5, 16, 16, 3)


def test_hdr_keeps_its_depth_and_metadata():
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020"
    options += " -colorspace bt2020nc -c:v libx265 -preset ultrafast -x265-params"
    options += f" log-level=none:master-display={display}:max-cll=1000,400"
    moving("hdr.mp4", 0.2, options)

    entries = "stream=pix_fmt,color_space,color_transfer,color_primaries"
    run(*PLAY, "hdr.mp4", "o.mp4")
    run(*PLAY, "hdr.mp4", "o.webm")
    recipe("low-light", "-o", "o.mkv", "hdr.mp4")
    for path in "o.mp4", "o.mkv":
        assert "yuv420p10le,bt2020nc,smpte2084,bt2020" in probe(path, entries)
    # vp9enc leaves the matrix to the container, but FFmpeg reports the stream's.
    assert re.search("yuv420p10le,.*,smpte2084,bt2020", probe("o.webm", entries))
    for path in "o.mkv", "o.webm":
        header = run("ffprobe", "-v", "error", "-show_streams", path)
        assert "max_luminance=1000/1" in header and "min_luminance=1/200" in header
        assert "red_x=17/25" in header and "max_content=1000" in header
    # FFmpeg 5 does not read this metadata from H.264, so GStreamer's parser does.
    ffmpeg("-i o.mp4 -c copy o.h264")
    parse = "gst-launch-1.0 -v filesrc location=o.h264 ! h264parse ! fakesink"
    caps = run(*parse.split())
    assert "34000:16000:13250:34500:7500:3000:15635:16450:10000000:50" in caps
    assert "content-light-level=(string)1000:400" in caps
    assert "8 of the input's 10 bits" in run(*PLAY, "hdr.mp4", "o.raw")
    assert os.path.getsize("o.raw") == 5 * 64 * 48 * 2


def test_low_light_lifts_all_ten_bits():
    """Four neighbouring levels, which are one level at 8 bits, stay apart."""
    planes = np.full((3, 48, 128), 512, "<u2")
    planes[0] = np.arange(100, 104).repeat(32)
    source = "-f rawvideo -pix_fmt yuv444p10le -s 128x48 -i -"
    ffmpeg(f"{source} -pix_fmt yuv420p10le -c:v ffv1 dim.mkv", planes.tobytes())
    recipe("low-light", "-o", "o.mkv", "dim.mkv")
    luma = np.frombuffer(ffmpeg("-i o.mkv -f rawvideo -"), "<u2")[: 48 * 128]
    means = luma.reshape(48, 4, 32).mean((0, 2))
    assert np.diff(means).min() > 1, means


def test_tags_and_creation_time():
    time = "2019-03-04T05:06:07.000000Z"
    tags = f"-metadata creation_time={time} -metadata title=Harbour"
    for source, output in ("a.mp4", "o.mp4"), ("a.mov", "o.mkv"), ("a.mkv", "o.mov"):
        run(*PLAY, encode(source, f"{H264} {tags}"), output)
        assert probe(output, "format_tags=creation_time") == f"{time}\n", output
        assert probe(output, "format_tags=title") == "Harbour\n", output


def test_truncated_files_fail_and_keep_the_rest():
    for path, options in (
        ("a.mp4", "-movflags faststart"),
        ("fragments.mp4", "-g 10 -movflags frag_keyframe+empty_moov"),
        ("a.mkv", ""),
        ("a.avi", ""),
        ("a.ts", ""),
        ("a.y4m", "-c:v wrapped_avframe"),
        ("a.mjpeg", "-c:v mjpeg -pix_fmt yuvj420p"),
        ("a.ogv", "-c:v libtheora -an -g 5"),
    ):
        moving(path, 2, f"{tone(2)} {H264} {options}")
        os.truncate(path, os.path.getsize(path) * 2 // 3 | 1)
        said = run(*PLAY, path, "o.mkv", succeeds=False)
        assert "is truncated" in said or "ends after" in said, said
        assert 10 < count_frames("o.mkv") < 50


def test_mp4_cut_before_the_samples_of_a_fragment():
    moving("a.mp4", 1, f"{H264} -g 10 -movflags frag_keyframe+empty_moov")
    os.truncate("a.mp4", Path("a.mp4").read_bytes().rindex(b"mdat") - 4)
    assert "is truncated" in run(*PLAY, "a.mp4", "o.mkv", succeeds=False)


def test_transport_stream_cut_between_packets():
    offset, size = max(
        packets(moving("a.ts", 2, f"{H264} -g 25"))[1:], key=lambda p: p[1]
    )
    os.truncate("a.ts", offset + size // 2 // 188 * 188)
    assert "was not read" in run(*PLAY, "a.ts", "o.mkv", succeeds=False)


def test_holes_fail_and_keep_the_rest():
    for path, options in (
        ("a.mkv", H264),
        ("a.avi", "-c:v mpeg4"),
        ("a.ts", H264),
        ("a.mp4", f"{H264} -movflags frag_keyframe+empty_moov"),
    ):
        data = Path(moving(path, 2, f"{tone(2)} {options} -g 10")).read_bytes()
        (start, size), (end, _) = packets(path)[26:33:6]
        for damaged in (
            data[:start] + data[end:],
            data[: start + 50] + random.bytes(end - start) + data[end + 50 :],
            data[:start] + bytes(size) + data[start + size :],
        ):
            Path(path).write_bytes(damaged)
            assert "is incomplete" in run(*PLAY, path, "o.mkv", succeeds=False)
            assert count_frames("o.mkv") >= 20, path
        Path(path).write_bytes(data + bytes(0 if path == "a.ts" else 999))
        run(*PLAY, path, "o.mkv")


def test_transport_stream_that_begins_within_a_packet():
    data = Path(moving("a.m2ts", 2, f"{tone(2)} {H264} -g 10 -c:a ac3")).read_bytes()
    Path("a.m2ts").write_bytes(data[3001:])
    run(*PLAY, "a.m2ts", "o.mkv")
    assert count_frames("o.mkv") >= 40


def test_formats_that_gstreamer_lacks():
    """Each works, or fails with a command that converts it."""
    for path, options in (
        ("a.mkv", "-pix_fmt gray10le -c:v ffv1"),
        ("b.mkv", "-pix_fmt gray12le -c:v ffv1"),
        ("a.mp4", "-pix_fmt gray12le -c:v libx265 -x265-params log-level=none"),
        ("a.y4m", "-pix_fmt gray12le -strict -1"),
        ("a.apng", ""),
    ):
        command = [*PLAY, moving(path, 0.2, options), "o.mkv"]
        if subprocess.run(command, capture_output=True).returncode:
            advice = re.search("ffmpeg (.*)", run(*command, succeeds=False))[1]
            ffmpeg(advice.replace("INPUT", path))
            run(*PLAY, "converted.mkv", "o.mkv")
        assert count_frames("o.mkv") == 5
        os.remove("o.mkv")


def test_mp4_without_its_index_never_hangs():
    """The demuxer's error races with its start, so this takes many runs at once."""
    os.truncate(moving("a.mp4", 1), 2000)
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = ["timeout", "-s", "KILL", "100", *PLAY, "a.mp4", "o.mkv"]
    players = [subprocess.Popen(command, **output) for _ in range(30)]
    assert {player.wait() for player in players} == {1}


def test_frames_that_do_not_decode():
    data = bytearray(Path(moving("a.mp4", 2, f"{H264} -g 10")).read_bytes())
    middle = len(data) // 2
    data[middle : middle + 1500] = bytes(1500)
    Path("a.mp4").write_bytes(data)
    said = run(*PLAY, "a.mp4", "o.mkv", succeeds=False)
    assert "video could not be decoded" in said, said


def test_streams_that_are_left_out():
    Path("a.srt").write_text("1\n00:00:00,100 --> 00:00:09,000\nHello\n")
    for options, name in (
        ("-i a.srt", "text/x-raw"),
        ("-map 0 -map 0", "video/x-raw"),
        (f"{tone(0.5)} -c:a pcm_s16le", "audio/x-unknown"),
    ):
        data = Path(encode("a.mkv", f"{options} {H264}")).read_bytes()
        Path("a.mkv").write_bytes(data.replace(b"A_PCM/INT/LIT", b"A_NO/SUCH/ONE"))
        said = run(*PLAY, "a.mkv", "o.mkv", succeeds=False)
        assert f"leaves out a stream of {name}" in said, said
        assert count_frames("o.mkv") == 5
    encode("a.ts", f"-map 0 -map 0 -program st=0 -program st=1 {H264}")
    assert "second program" in run(*PLAY, "a.ts", "o.mkv", succeeds=False)
    run(*PLAY, moving("two.mkv", 2, f"-map 0 -map 0 {H264}"), "o.raw")


if __name__ == "__main__":
    main(globals())
