"""The installed apps.

To add one, subclass `App` in a module of this package, return a `Page` of rows from `first_page`, and list the class
here. To make it differ by iOS version, add a `VersionFact` to `Profile`, and read it as `self.profile.NAME`.
"""

from phoneshell_pipeline.simulator.app import App
from phoneshell_pipeline.simulator.apps.calculator import Calculator
from phoneshell_pipeline.simulator.apps.clock import Clock
from phoneshell_pipeline.simulator.apps.contacts import Contacts
from phoneshell_pipeline.simulator.apps.messages import Messages
from phoneshell_pipeline.simulator.apps.notes import Notes
from phoneshell_pipeline.simulator.apps.reminders import Reminders
from phoneshell_pipeline.simulator.apps.safari import SafariApp
from phoneshell_pipeline.simulator.apps.settings import SettingsApp

_APPS: tuple[type[App], ...] = (Clock, Calculator, Reminders, Notes, Contacts, SettingsApp, SafariApp, Messages)
INSTALLED = {app.bundle_id: app for app in _APPS}
