"""The ways to reach a phone: WebDriverAgent, Appium, USB forwards and the built-in simulator."""
