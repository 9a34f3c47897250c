# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tests the Python package that is in the build directory. Prints TAP."""

import os
import re
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import BUILD, ROOT, main, random, run
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

# The specialised kernels have their own tests, and would be built in the background.
os.environ["CLFILTERS_DEBUG"] = "general"
os.environ["PYTHONPATH"] = str(BUILD / "python")
sys.path.insert(0, os.environ["PYTHONPATH"])
import clfilters  # noqa: E402

warnings.simplefilter("error", RuntimeWarning)
ELEMENTS = {
    "medianfilter": clfilters.median,
    "minmaxfilter": clfilters.minmax,
    "bilateral": clfilters.bilateral,
    "histeq": clfilters.histeq,
}
WITH_HISTORY = {
    "cameradenoise": clfilters.Denoiser,
    "fixedpattern": clfilters.FixedPattern,
}


def noise(dtype="u1", shape=(37, 52)):
    return random.integers(0, 256 if dtype == "u1" else 60000, shape).astype(dtype)


def scene(dtype="u1", channels=(), top=255):
    """Returns a noisy slope with holes, on which every setting has an effect."""
    slope = np.add.outer(np.arange(48), np.arange(64)) / 250 + 0.2
    slope = slope.reshape(48, 64, *[1] * len(channels)) * np.ones(channels)
    image = (random.normal(slope, 0.04).clip(0, 1) * top).astype(dtype)
    image[random.random((48, 64)) < 0.1] = 0
    return image


def plain(reduce, image):
    padding = [(1, 1), (1, 1)] + [(0, 0)] * (image.ndim - 2)
    windows = sliding_window_view(np.pad(image, padding, "edge"), (3, 3), (0, 1))
    return reduce(windows, axis=(-2, -1))


def raises(kind, text, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"No {kind.__name__} says {text}")


def run_python(code, **environment):
    code = "import numpy as np, clfilters\nimage = np.eye(64, dtype='u1')\n" + code
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and not done.stderr, (done.returncode, done.stderr)
    return done.stdout


def compare_with_elements(frames, caps, cases, **described):
    """Each case is an element's name and its properties, as keywords."""
    np.stack(frames).tofile("in")
    launch = f"gst-launch-1.0 filesrc location=in blocksize={frames[0].nbytes}"
    launch += f" ! {caps},width=64,height=48,framerate=30/1 ! tee name=t"
    for number, (element, settings) in enumerate(cases):
        launch += f" t. ! queue ! {element}"
        for name, value in settings.items():
            launch += f" {name.replace('_', '-')}={value}"
        launch += f" ! filesink location={number}"
    run(*launch.split())

    for number, (element, settings) in enumerate(cases):
        if element in WITH_HISTORY:
            results = map(WITH_HISTORY[element](**settings, **described), frames)
        else:
            results = (ELEMENTS[element](f, **settings, **described) for f in frames)
        got = b"".join(result.tobytes() for result in results)
        assert got == Path(str(number)).read_bytes(), (caps, element, settings)


def test_gray_equals_the_elements():
    cases = [(element, {}) for element in ELEMENTS] + [
        ("medianfilter", dict(radius=0)),
        ("medianfilter", dict(radius=2, percentile=0, shape="disk", border="mirror")),
        ("medianfilter", dict(radius_x=0, percentile=70, threshold=9)),
        ("medianfilter", dict(radius_y=3, border="constant", border_value=200)),
        ("medianfilter", dict(threshold=9, isolated=True, shape="cross")),
        ("medianfilter", dict(valid_min=1, valid_max=150, fill_holes=True)),
        ("medianfilter", dict(valid_min=1, holes_only=True, min_valid=0.8)),
        ("minmaxfilter", dict(radius=0, mode="range")),
        ("minmaxfilter", dict(radius=3, mode="snap", threshold=12, valid_min=1)),
        ("bilateral", dict(sigma_space=0)),
        ("bilateral", dict(sigma_space=1.2, sigma_range=20, radius_x=1, iterations=2)),
        ("histeq", dict(strength=0)),
        ("histeq", dict(mapping="cdf", strength=0.5, valid_min=1)),
        ("histeq", dict(roi_x=3, roi_y=9, roi_width=20, roi_height=11, clip_limit=1.5)),
        ("histeq", dict(linearity=0.4)),
        ("histeq", dict(keep_lit=0.8)),
        ("histeq", dict(method="clahe")),
        ("histeq", dict(method="clahe", clip_limit=0, tiles_x=3, tiles_y=2)),
    ]
    for mode in "max", "range", "open", "close", "tophat", "blackhat":
        cases.append(("minmaxfilter", dict(mode=mode)))
    compare_with_elements([scene()], "video/x-raw,format=GRAY8", cases)


def test_hdr_is_equalised_to_reference_white():
    dim = np.tile(np.arange(64, dtype="u1"), (48, 1))
    dim[0, 0] = 230
    for hdr, white in ("pq", 148), ("hlg", 191):
        result = clfilters.histeq(dim, hdr=hdr)
        assert result[0, 0] == 230 and result[1:].max() == white


def test_the_denoiser_equals_the_element():
    cases = [{}, dict(strength=0), dict(strength=0.5, sigma=7), dict(quality="best")]
    cases = [("cameradenoise", settings) for settings in cases + [dict(valid_min=1)]]
    compare_with_elements(
        [scene(), scene(), scene()], "video/x-raw,format=GRAY8", cases
    )


def test_the_fixed_pattern_equals_the_element():
    frames = [scene() // 2 + noise("u1", (1, 64)) // 16] * 3
    frames[0][20, 30] = 255
    cases = [{}, dict(stripes=False), dict(defects=False)]
    cases = [("fixedpattern", settings) for settings in cases]
    compare_with_elements(frames, "video/x-raw,format=GRAY8", cases)
    compare_with_elements(frames, "video/x-bayer,format=grbg", cases, layout="grbg")
    assert clfilters.FixedPattern()(frames[0])[20, 30] < 160


def test_layouts_equal_the_elements():
    colour = [("histeq", {}), ("histeq", dict(chroma="scale")), ("medianfilter", {})]
    grain = [dict(strength=0, chroma_strength=1), dict(chroma_strength=0)]
    grain = [("cameradenoise", settings) for settings in grain]
    compare_with_elements([scene("u1", [3])], "video/x-raw,format=RGB", colour + grain)
    for name in "BGR", "BGRA", "ARGB":
        frames = [scene("u1", [len(name)])]
        compare_with_elements(frames, f"video/x-raw,format={name}", colour, layout=name)

    cases = [("medianfilter", dict(isolated=True)), ("cameradenoise", {})]
    compare_with_elements([scene()], "video/x-bayer,format=grbg", cases, layout="grbg")
    frames, caps = [noise("<u2", (48, 64))], "video/x-bayer,format=rggb12le"
    compare_with_elements(frames, caps, cases[:1], layout="rggb", bits=12)


def test_every_property_is_a_keyword():
    kinds = "Median", "Minmax", "Bilateral", "Histeq", "Denoiser", "FixedPattern"
    for element, kind in zip([*ELEMENTS, *WITH_HISTORY], kinds):
        said = run("gst-inspect-1.0", element).replace("-", "_")
        writable = re.findall(
            r"^  (\w+) *: .*\n +flags: readable, writable", said, re.M
        )
        # An element takes these from its caps.
        expected = {*writable, "layout", "bits", *["hdr"] * (element == "histeq")}
        expected -= {"name", "parent", "qos", "device", "luma_only", "smoothing"}
        typed = getattr(clfilters.settings, kind + "Settings").__annotations__
        assert set(typed) == expected, set(typed) ^ expected
        for name in expected:
            function = (ELEMENTS | WITH_HISTORY)[element]
            image = [noise()] if element in ELEMENTS else []
            raises(TypeError, f"{name} is []", function, *image, **{name: []})


def test_views():
    for dtype, channels in ("u1", ()), ("u1", (3,)), ("u2", ()), ("f4", ()):
        image = noise(dtype, (37, 52, *channels))
        image.flags.writeable = False
        unaligned = np.frombuffer(b"." + image.tobytes(), dtype, offset=1)
        for view in (
            image,
            image[3:20, 5:42],
            image[::-1],
            image[30:2:-3, 1:],
            image[:, ::-1],
            image[:, ::2],
            image[..., ::-1],
            image[:1, :1],
            image[5:6],
            image[:, 7:8],
            image.swapaxes(0, 1),
            np.broadcast_to(image[0], image.shape),
            unaligned.reshape(image.shape),
            image[..., 1:2] if channels else image[..., None],
            image.astype(image.dtype.newbyteorder()),
        ):
            result = clfilters.median(view)
            assert result.dtype == view.dtype and result.flags.c_contiguous
            assert_array_equal(result, plain(np.median, view))


def test_rows_at_odd_addresses():
    rows = np.zeros(37, [("mark", "u1"), ("samples", "u2", 52)])
    rows["samples"] = image = noise("u2")
    assert_array_equal(clfilters.median(rows["samples"]), plain(np.median, image))


def test_crops_and_flips_are_not_copied():
    image, out = noise("u1", (600, 600)), np.empty((500, 500), "u1")
    tracemalloc.start()
    clfilters.median(image[550:50:-1, 20:520], out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10, peak


def test_out():
    image = noise("u2")
    expected = plain(np.median, image)
    canvas = np.zeros((50, 120), "u2")
    for out in image * 0, image.astype(">u2"), canvas[40:3:-1, 2:106:2]:
        assert clfilters.median(image, out=out) is out
        assert_array_equal(out, expected)
    assert canvas.sum() == expected.sum()

    for shift in 0, 1:
        both = np.vstack([image, image])
        assert_array_equal(clfilters.median(both[:37], out=both[shift:][:37]), expected)

    low, high = image.copy(), image * 0
    clfilters.extrema(low, out=(low, high))
    assert_array_equal([low, high], [plain(np.min, image), plain(np.max, image)])
    assert_array_equal(clfilters.extrema(image, radius=0), [image, image])
    raises(ValueError, "overlap", clfilters.extrema, image, out=(low, low))


def test_floats():
    image = noise("f4") - np.float32(70000)
    assert_array_equal(clfilters.median(image), plain(np.median, image))
    image[5, 5], image[9, 9] = np.nan, 1e6
    assert np.isnan(clfilters.median(image)[5, 5])
    assert clfilters.minmax(image, mode="max", valid_min=-1e5)[8, 8] == 1e6
    assert clfilters.minmax(image, mode="max", valid_max=0)[8, 8] < 0
    dim = scene("f4", top=0.5)
    assert clfilters.histeq(dim, valid_min=0).max() == 1


def test_a_call_remembers_no_earlier_one():
    image = scene()
    first = clfilters.bilateral(image)
    clfilters.bilateral(image // 4)
    assert_array_equal(clfilters.bilateral(image), first)


def test_the_denoisers_history():
    denoiser, frames = clfilters.Denoiser(), [scene(), scene()]
    alone = denoiser(frames[1])
    denoiser(frames[0])
    assert (denoiser(frames[1]) != alone).any()
    denoiser.reset()
    assert_array_equal(denoiser(frames[1]), alone)
    denoiser(frames[0][:40, :40])
    assert_array_equal(denoiser(frames[1]), alone)
    denoiser.settings["strength"] = 0
    assert_array_equal(denoiser(frames[0]), frames[0])


def test_bad_input():
    image, median = noise(), clfilters.median
    for kind, text, bad in (
        (TypeError, "list", [[1]]),
        (TypeError, "float64", image.astype("f8")),
        (TypeError, "int16", image.astype("i2")),
        (TypeError, "masked", np.ma.masked_equal(image, 0)),
        (ValueError, "(52,)", image[0]),
        (ValueError, "(37, 26, 2)", image.reshape(37, 26, 2)),
        (ValueError, "52x0", image[:0]),
        (ValueError, "0x37", image[:, :0]),
        (ValueError, "16385x1", np.zeros((1, 16385), "u1")),
    ):
        raises(kind, text, median, bad)
        raises(kind, text, clfilters.upload, bad)
    for kind, text, keywords in (
        (TypeError, "no setting 'mode'", dict(mode="max")),
        (TypeError, "radius is 1.5", dict(radius=1.5)),
        (TypeError, "isolated is 'false'", dict(isolated="false")),
        (ValueError, "radius is -1", dict(radius=-1)),
        (ValueError, "radius is 128", dict(radius=128)),
        (ValueError, "radius is 4294967297", dict(radius=2**32 + 1)),
        (ValueError, "percentile is -1", dict(percentile=-1)),
        (ValueError, "valid_min is nan", dict(valid_min=np.nan)),
        (ValueError, "valid-min 9", dict(valid_min=9, valid_max=3)),
        (ValueError, "box, cross, disk", dict(shape="star")),
        (ValueError, "'bgr' has 3 channels", dict(layout="bgr")),
        (ValueError, "depth is 12", dict(bits=12)),
        (TypeError, "out has the dtype uint16", dict(out=noise("u2"))),
        (ValueError, "out has the shape (52, 37)", dict(out=image.T)),
        (ValueError, "read-only", dict(out=np.broadcast_to(image, image.shape))),
        (RuntimeError, 'matches "nonesuch"', dict(device="nonesuch")),
    ):
        raises(kind, text, median, image, **keywords)
    raises(ValueError, "52x0", median, image[:0], layout="rggb")
    raises(ValueError, "integer samples", clfilters.Denoiser(), noise("f4"))
    raises(TypeError, "pair", clfilters.extrema, image, out=image)
    assert_array_equal(median(image, radius=np.int64(1)), plain(np.median, image))


def test_a_chain_on_the_device():
    np.save("in", image := noise())
    # "copy" makes a CPU device keep its memory apart, as a GPU does.
    for flags in "general", "general,copy":
        code = """
first = clfilters.upload(np.load("in.npy")[::-1])
second = clfilters.median(first)
assert clfilters.minmax(second, out=second) is second
low, high = clfilters.extrema(second)
assert isinstance(high, clfilters.DeviceArray)
np.save("out", [np.asarray(first), high.download()])
"""
        run_python(code, CLFILTERS_DEBUG=flags)
        expected = plain(np.max, plain(np.min, plain(np.median, image[::-1])))
        assert_array_equal(np.load("out.npy"), [image[::-1], expected])


def test_threads_fill_neighbouring_crops():
    image, denoiser = noise("u1", (64, 256)), clfilters.Denoiser()
    crops = [np.s_[:, x : x + 32] for x in range(0, 256, 32)]
    expected = np.hstack([plain(np.median, image[crop]) for crop in crops])
    with ThreadPoolExecutor(8) as pool:
        for _ in range(30):
            out = image * 0
            list(pool.map(lambda c, o=out: clfilters.median(image[c], out=o[c]), crops))
            assert_array_equal(out, expected)
        # A repeated frame gives the same result again.
        results = list(pool.map(denoiser, [scene()] * 16))
        assert_array_equal(results, [results[0]] * 16)


def test_a_call_releases_the_gil():
    image, turns, done = noise("u1", (512, 512)), [], threading.Event()

    def take_turns():
        while not done.is_set():
            turns.append(None)
            time.sleep(0.0001)

    # No thread is now made to give way, so the other runs only if a call lets it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    (thread := threading.Thread(target=take_turns)).start()
    before = len(turns)
    for _ in range(20):
        clfilters.median(image)
    during = len(turns) - before
    done.set()
    thread.join()
    sys.setswitchinterval(interval)
    assert during > 0


def test_fork():
    code = """
import os, sys
def in_child(function):
    if os.fork() == 0:
        try:
            function()
            print("works")
        except RuntimeError as error:
            print("spawn" in str(error))
        sys.exit()
    assert os.wait()[1] == 0
in_child(lambda: clfilters.median(image))
denoiser, on_device = clfilters.Denoiser(), clfilters.median(clfilters.upload(image))
in_child(lambda: clfilters.median(image))
in_child(lambda: denoiser(image))
in_child(on_device.download)
in_child(clfilters.Denoiser)
assert on_device.download().sum() == 2
"""
    said = run_python(code, PYTHONWARNINGS="ignore::DeprecationWarning")
    assert said.split() == ["works"] + ["True"] * 4, said


def test_exit_with_work_in_progress():
    code = """
import threading
denoiser, started = clfilters.Denoiser(), threading.Event()
def work():
    while True:
        clfilters.median(denoiser(image))
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
queued = clfilters.median(clfilters.upload(np.zeros((2000, 2000), "u1")))
print("done")
"""
    assert run_python(code) == "done\n"


def test_no_driver():
    code = """
try:
    clfilters.median(image)
except RuntimeError as error:
    print(error)
"""
    said = run_python(code, OCL_ICD_VENDORS=os.getcwd(), OCL_ICD_FILENAMES="")
    assert "Install" in said and "pocl-opencl-icd" in said, said


def test_no_opencl_loader():
    Path("libOpenCL.so.1").touch()
    command = sys.executable, "-B", "-c", "import clfilters"
    said = run("env", "LD_LIBRARY_PATH=.", *command, succeeds=False)
    assert "ImportError" in said and "ocl-icd-libopencl1" in said, said


def test_devices():
    name = clfilters.device_name()
    index = clfilters.upload(noise()).device
    assert clfilters.devices()[index].lstrip().startswith(f"{index}: {name}")


def test_the_examples_in_the_docs():
    page = (ROOT / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.S)
    assert len(examples) == page.count("```") // 2 > 0
    exec("\n".join(examples), {})


main(globals())
