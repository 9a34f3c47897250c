#!/usr/bin/python3 -B
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each recipe and the demo, with each kind of input and output."""

from pathlib import Path

import numpy as np
from harness import (
    COLOURS,
    PLAY,
    PROGRAMS,
    assert_colours,
    assert_tone,
    decode,
    encode,
    ffmpeg,
    main,
    phone_clip,
    probe,
    random,
    recipe,
    run,
    yuy2,
)


def test_webcam_yuy2():
    yuy2(random.normal(126, 8, (10, 48, 64))).tofile("noisy.raw")
    said = recipe("webcam-yuy2", "-s", "64x48", "-r", "8.7", "-o", "o.mp4", "noisy.raw")
    frames = decode("o.mp4")
    assert frames.shape == (10, 48, 64, 3) and "100% done" in said
    assert abs(frames[-1].mean() - 128) < 3 and frames[-1].std() < 3
    assert probe("o.mp4", "stream=r_frame_rate") == "87/10\n"


def test_webcam_mjpeg():
    recipe("webcam-mjpeg", "-s", "112x64", "-r", "30000/1001", "-o", "o.mkv", "test")
    frames = decode("o.mkv")
    bars = np.array([[(255, 255, 255), (255, 255, 0), (0, 255, 255), (0, 255, 0)]])
    assert frames.shape == (30, 64, 112, 3)
    assert_colours(frames[-1, :40, :64], bars, tolerance=12)


def test_low_light():
    ramp = np.tile(np.linspace(20, 60, 128), (20, 96, 1))
    yuy2(random.normal(ramp, 1)).tofile("dim.raw")
    recipe("low-light", "-s", "128x96", "-o", "o.mkv", "dim.raw")
    frames = decode("o.mkv")
    red, green, blue = frames[-1].mean((0, 1))
    assert len(frames) == 20 and green > 70, green
    assert abs(red - green) < 1.5 and abs(blue - green) < 1.5, (red, green, blue)


def test_low_light_leaves_what_is_lit():
    scene = np.full((20, 96, 128), 28.0)
    scene[:, 30:70, 40:90] = np.linspace(120, 190, 50)
    yuy2(random.normal(scene, 1)).tofile("lit.raw")
    recipe("low-light", "-s", "128x96", "-o", "o.raw", "lit.raw")
    luma = np.fromfile("o.raw", "u1").reshape(20, 96, 128, 2)[-1, ..., 0]
    rise = luma - scene[-1]
    assert rise[:20].mean() > 24 and 0 < rise[35:65, 45:85].mean() < 20, rise


def test_depth_cleanup():
    depths = np.full((3, 21, 37), 2313, "<u2")
    depths[:, 10, 10] = 0
    depths.tofile("depths.RAW")
    recipe("depth-cleanup", "-s", "37X21", "-o", "o.Raw", "depths.RAW")
    assert np.array_equal(np.fromfile("o.Raw", "<u2"), np.full(depths.size, 2313))
    recipe("depth-cleanup", "-s", "37x21", "-o", "depths.png", "depths.RAW")
    picture = ffmpeg("-i depths.png -pix_fmt gray16le -f rawvideo -")
    assert np.array_equal(np.frombuffer(picture, "<u2"), np.full(21 * 37, 2313))
    recipe("depth-cleanup", "-o", "o.mkv", "depths.png")
    assert decode("o.mkv").shape == (1, 22, 38, 3)


def test_depth_cleanup_lands_flying_pixels_and_keeps_a_cable():
    scene = np.full((4, 32, 48), 2000.0)
    scene[..., :16], scene[..., 36:38] = 1000, 1500
    filmed = random.normal(scene, 5)
    filmed[..., 16] = random.uniform(1600, 1850, (4, 32))
    filmed.astype("<u2").tofile("flying.raw")
    recipe("depth-cleanup", "-s", "48x32", "-o", "o.raw", "flying.raw")
    assert np.abs(np.fromfile("o.raw", "<u2") - scene.ravel()).max() < 30


def test_thermal_viewer():
    np.tile(np.linspace(3000, 3300, 128), (96, 1)).astype("<u2").tofile("heat.raw")
    recipe("thermal-viewer", "-s", "128x96", "-o", "o.mkv", "heat.raw")
    (gray,) = decode("o.mkv")
    assert np.ptp(gray, axis=2).max() <= 2
    assert gray[:, -8:].mean() - gray[:, :8].mean() > 130
    recipe("thermal-viewer", "-c", "-s", "128x96", "-o", "o.png", "heat.raw")
    (colour,) = decode("o.png")
    assert colour[48, -1].argmax() == 0 and colour[48, -1, 2] < 50 < colour[48, -1, 0]
    assert colour[48, :64, 2].max() > 200


def test_bayer_hot_pixels():
    mosaic = np.tile(np.array([[100, 160], [40, 100]], "u1"), (11, 19))[:21, :37]
    flawed = mosaic.copy()
    flawed[9, 10] = 255
    flawed.tofile("mosaic.raw")
    arguments = "-s", "37x21", "-f", "GRBG", "mosaic.raw"
    recipe("bayer-hot-pixels", "-o", "o.raw", *arguments)
    assert Path("o.raw").read_bytes() == mosaic.tobytes()
    recipe("bayer-hot-pixels", "-o", "o.mkv", *arguments)
    (frame,) = decode("o.mkv")
    assert np.abs(frame - (160, 100, 40)).max() <= 5, frame


def test_raw_frames_are_unpadded():
    for caps, size in (
        ("video/x-bayer,format=bggr12le", 37 * 21 * 2),
        ("video/x-raw,format=YUY2", 38 * 21 * 2),
    ):
        given = bytearray(random.bytes(2 * size))
        if "YUY2" in caps:
            # The spare luma sample at the end of a row repeats the last pixel's.
            given[74::76] = given[72::76]
        Path("in.raw").write_bytes(given)
        run(PLAY[0], f"{caps},width=37,height=21", "identity", "in.raw", "o.raw")
        assert Path("o.raw").read_bytes() == Path("in.raw").read_bytes()
    path = encode("odd.mkv", "-s 37x21 -pix_fmt yuv420p -c:v ffv1")
    run(PLAY[0], "video/x-raw", "identity", path, "o.raw")
    assert Path("o.raw").read_bytes() == ffmpeg(f"-i {path} -f rawvideo -")


def test_phone_clip_in_every_container():
    for path, signature in (
        ("o.MKV", b"matroska"),
        ("o.mp4", b"ftypmp42"),
        ("o.Mov", b"ftypqt"),
        ("o.webm", b"webm"),
    ):
        run(*PLAY, phone_clip(), path)
        frames = decode(path)
        assert signature in Path(path).read_bytes()[:64]
        assert frames.shape == (5, 64, 48, 3)
        assert_colours(frames[-1], np.rot90(COLOURS))
        assert_tone(path, 0.48)


def test_pictures_and_odd_names():
    name = "a 'b' \"c\" ! d\\ %s %d 100% é"
    Path(f"cam:{name}.mp4").write_bytes(Path(phone_clip()).read_bytes())
    for path, signature in (f"{name}.PNG", b"\x89PNG"), (f"{name}.jpg", b"\xff\xd8"):
        said = run(*PLAY, f"cam:{name}.mp4", path)
        assert "leaves out a stream of audio" in said and "is the last" in said
        assert Path(path).read_bytes().startswith(signature)
        assert_colours(*decode(path), np.rot90(COLOURS))
    recipe("webcam-yuy2", "-o", f"{name}.mkv", f"{name}.PNG")
    assert_colours(*decode(f"{name}.mkv"), np.rot90(COLOURS))


def test_photograph():
    jpeg = Path(encode("plain.jpg", frames=1)).read_bytes()
    # The EXIF block has one entry: orientation 6, a quarter turn clockwise.
    exif = bytes.fromhex("ffe10022 457869660000 4d4d002a00000008 0001")
    exif += bytes.fromhex("0112 0003 00000001 00060000 00000000")
    # Phones append other pictures, which are no part of the photograph.
    gain_map = Path(encode("map.jpg", "-vf negate", frames=1)).read_bytes()
    Path("turned.JPG").write_bytes(jpeg[:2] + exif + jpeg[2:] + gain_map)
    run(*PLAY, "turned.JPG", "o.mp4")
    assert_colours(*decode("o.mp4"), np.rot90(COLOURS, -1))


def test_full_range():
    tagged = "-colorspace bt470bg -color_primaries bt709 -color_trc bt709"
    for tags, output in ("", "o.webm"), (f"{tagged} -movflags write_colr", "o.mkv"):
        run(*PLAY, encode("full.mp4", f"-pix_fmt yuvj420p {tags}"), output)
        assert_colours(decode(output)[-1])


def test_refusals_keep_the_files():
    Path("short.raw").write_bytes(bytes(8 * 8 * 2 + 1))
    Path("empty.raw").touch()
    Path("text.mp4").write_text("This is no video.\n")
    Path("kept.mkv").write_text("kept")
    Path("link.mkv").symlink_to("kept.mkv")
    ffmpeg(f"-i {phone_clip()} -vn -c copy sound.m4a")
    for reason, arguments in (
        ("is truncated", "-s 8x8 short.raw"),
        ("is truncated", "-s 8x8 empty.raw"),
        ("needs its size", "short.raw"),
        ("Not a size", "-s 8x0 short.raw"),
        ("Not a frame rate", "-r 0.0 test"),
        ("its own frame rate", "-r 9 phone.mp4"),
        ("Cannot read missing.mp4", "missing.mp4"),
        ("is a directory", "."),
        ("Could not determine type", "text.mp4"),
        ("has no video", "sound.m4a"),
        ("up to 16384", "-s 16386x2 test"),
        ("would overwrite", "link.mkv"),
        ("would overwrite", Path("kept.mkv").resolve().as_uri()),
        ("must be one of", "-o kept.mkv.txt test"),
        ("Could not open file", "-o missing/o.mkv test"),
    ):
        said = recipe(
            "webcam-yuy2", "-o", "kept.mkv", *arguments.split(), succeeds=False
        )
        assert reason in said, said
        assert Path("kept.mkv").read_text() == "kept", arguments
    said = run(*PLAY[:2], "identity error-after=1", "test", "kept.mkv", succeeds=False)
    assert "Failed after" in said and Path("kept.mkv").read_text() == "kept"


def test_demo_of_a_file():
    said = run(PROGRAMS / "demo", "-o", "o.mp4", phone_clip())
    frames = decode("o.mp4")
    assert "runs on" in said and frames.shape == (5, 64, 96, 3)
    assert_colours(frames[-1], np.tile(np.rot90(COLOURS), (1, 2, 1)))
    assert_tone("o.mp4", 0.48)


def test_demo_of_its_own_clip():
    said = run(PROGRAMS / "demo", "-f", "videobalance saturation=0", "-o", "o.jpg")
    (frame,) = decode("o.jpg")
    assert "240 frames" in said and frame.shape == (400, 1200, 3)
    before, after = (np.ptp(half, axis=2).mean() for half in np.hsplit(frame, 2))
    assert before > 50 and after < 3, (before, after)


if __name__ == "__main__":
    main(globals())
