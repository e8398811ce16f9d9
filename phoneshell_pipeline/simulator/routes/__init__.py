"""WebDriverAgent's routes. Importing a module here registers its handlers."""

from phoneshell_pipeline.simulator.routes import device, elements, gestures

__all__ = ["device", "elements", "gestures"]
