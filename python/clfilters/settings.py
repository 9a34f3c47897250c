# SPDX-License-Identifier: LGPL-2.1-or-later
"""The keywords that each filter takes. The comments give their defaults."""

from typing import Literal, TypedDict


class LayoutSettings(TypedDict, total=False):
    layout: str  # "gray", "rgb" or "rgba", by the channels; also "bgr", "rggb"...
    bits: int  # all those of the dtype


class ImageSettings(LayoutSettings, total=False):
    valid_min: float  # no limit
    valid_max: float  # no limit


class WindowSettings(ImageSettings, total=False):
    radius: int  # 1; for bilateral -1, which follows sigma_space
    radius_x: int  # -1, which follows radius
    radius_y: int  # -1
    shape: Literal["box", "cross", "disk"]  # "box"
    border: Literal["replicate", "mirror", "constant"]  # "replicate"
    border_value: float  # 0
    fill_holes: bool  # False
    holes_only: bool  # False
    min_valid: float  # 0


class MedianSettings(WindowSettings, total=False):
    percentile: float  # 50
    threshold: float  # 0
    isolated: bool  # False


class MinmaxSettings(WindowSettings, total=False):
    mode: Literal[
        "min", "max", "range", "open", "close", "tophat", "blackhat", "snap"
    ]  # "min"
    threshold: float  # 0


class BilateralSettings(WindowSettings, total=False):
    sigma_space: float  # 2
    sigma_range: float  # 0, which follows the measured noise
    iterations: int  # 1


class HisteqSettings(ImageSettings, total=False):
    method: Literal["global", "clahe"]  # "global"
    mapping: Literal["stretch", "cdf"]  # "stretch"
    clip_limit: float  # -1, which is none for "global" and 2 for "clahe"
    tiles_x: int  # 8
    tiles_y: int  # 8
    linearity: float  # 0
    keep_lit: float  # 0
    hdr: Literal["none", "pq", "hlg"]  # "none"
    chroma: Literal["keep", "scale"]  # "keep"
    strength: float  # 1
    roi_x: int  # 0
    roi_y: int  # 0
    roi_width: int  # 0, which reaches to the edge
    roi_height: int  # 0


class DenoiserSettings(ImageSettings, total=False):
    strength: float  # 1
    chroma_strength: float  # -1, which follows strength
    quality: Literal["auto", "fast", "best"]  # "auto"
    sigma: float  # 0, which measures the noise


class FixedPatternSettings(LayoutSettings, total=False):
    stripes: bool  # True
    defects: bool  # True
