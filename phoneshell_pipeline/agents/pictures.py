"""Screenshots as models get them."""

import io

from PIL import Image

from phoneshell_pipeline.device.frames import shape_mismatch


def shrink(png: bytes, size: tuple[float, float]) -> bytes:
    """A JPEG with one pixel to the point: within every vendor's limits, and a position in it is a place to tap.

    Raises `OSError` for what is no picture of a screen of this size, since stretching it would mislead the model.
    """
    image = Image.open(io.BytesIO(png)).convert("RGB")
    if mismatch := shape_mismatch(image.size, size):
        raise OSError(mismatch)
    width, height = (max(1, round(side)) for side in size)
    image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=1.5).save(
        out := io.BytesIO(), "JPEG", quality=85
    )
    return out.getvalue()
