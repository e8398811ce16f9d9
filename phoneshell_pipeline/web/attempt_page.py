"""The page of one attempt, served or as a file."""

import base64
import io

from PIL import Image

from phoneshell_pipeline.review.attempt_details import AttemptDetails, in_words, row_in_words
from phoneshell_pipeline.web.pages import render

_EMBEDDED_PIXELS = (1400, 1400)


def render_attempt(details: AttemptDetails, pictures: dict[str, str], **values: object) -> str:
    """`pictures` gives the address of each screenshot that is still in the store."""
    shots, words = details.filmstrip(), {"row_in_words": row_in_words, "in_words": in_words}
    return render("attempt.html", details=details, shots=shots, pictures=pictures, **words, **values)


def render_offline(details: AttemptDetails) -> str:
    """One file that holds its screenshots."""
    frames = {shot.frame.screenshot: shot.frame for shot in details.filmstrip()}
    pictures = {path: _embedded(details.evidence.screenshot(frame)) for path, frame in frames.items()}
    return render_attempt(details, {path: address for path, address in pictures.items() if address})


def _embedded(png: bytes | None) -> str:
    """A real phone's screenshot is megabytes, which is too much for a file that is sent around."""
    try:
        image = Image.open(io.BytesIO(png or b"")).convert("RGB")
    except OSError:
        return ""
    image.thumbnail(_EMBEDDED_PIXELS)
    image.save(buffer := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
