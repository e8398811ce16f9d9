"""A simulated iPhone behind WebDriverAgent's HTTP protocol. It knows nothing about tasks or the pipeline."""

from phoneshell_pipeline.simulator.costs import Call
from phoneshell_pipeline.simulator.phone import SimulatedPhone
from phoneshell_pipeline.simulator.server import Running, serve
from phoneshell_pipeline.simulator.spec import FaultKind, FaultSpec, SimulatorSpec

Phone = SimulatedPhone  # the name under which users' tests import it

__all__ = ["Call", "FaultKind", "FaultSpec", "Phone", "Running", "SimulatedPhone", "SimulatorSpec", "serve"]
