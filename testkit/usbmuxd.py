"""A stand-in for usbmuxd, so that Appium never asks the machine's own. It lists the phones that a test plugs in."""

import plistlib
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

_HEADER = struct.Struct("<4I")  # length, version, type, tag
_PLIST = 8
_LOCKDOWN_PORT = 0x7EF2  # 62078, with its bytes swapped as usbmuxd has it


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(struct.error, OSError):
            while self._answer():
                pass

    def _answer(self):
        length, _, _, tag = _HEADER.unpack(self.rfile.read(_HEADER.size))
        request = plistlib.loads(self.rfile.read(length - _HEADER.size))
        to_lockdown = request["MessageType"] == "Connect" and request["PortNumber"] == _LOCKDOWN_PORT
        to_lockdown &= self.server.lockdown_answers
        if request["MessageType"] == "ListDevices":
            phones = enumerate(dict.fromkeys(self.server.udids), 1)
            properties = [{"DeviceID": n, "SerialNumber": udid, "ConnectionType": "USB"} for n, udid in phones]
            reply = {"DeviceList": [{"DeviceID": each["DeviceID"], "Properties": each} for each in properties]}
        else:
            reply = {"MessageType": "Result", "Number": 0 if to_lockdown else 3}
        payload = plistlib.dumps(reply)
        self.wfile.write(_HEADER.pack(_HEADER.size + len(payload), 1, _PLIST, tag) + payload)
        if to_lockdown:
            self._be_lockdown()
        return not to_lockdown

    def _be_lockdown(self):
        """The phone's own service, as far as `mobile: deviceInfo` needs it."""
        (length,) = struct.unpack(">I", self.rfile.read(4))
        request = plistlib.loads(self.rfile.read(length))
        payload = plistlib.dumps({"Request": request["Request"], "Value": {"DeviceClass": "iPhone"}})
        self.wfile.write(struct.pack(">I", len(payload)) + payload)


@contextmanager
def usbmuxd(path):
    """Listens at a Unix socket for the length of a block. It lists the phones in its `udids`.

    Without `lockdown_answers`, Appium fails to give a phone's facts, as it does for one that is not on its cable.
    """
    with socketserver.ThreadingUnixStreamServer(str(path), _Handler) as server:
        server.daemon_threads, server.udids, server.lockdown_answers = True, [], True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
