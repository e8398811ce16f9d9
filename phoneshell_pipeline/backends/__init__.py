"""The ways to reach a phone: WebDriverAgent, USB forwards and the built-in simulator."""
