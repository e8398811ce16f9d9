"""Small agents on facebook-wda's own `Client`, for `provider: wda`."""

import textwrap

_PRELUDE = """\
import json, os, sys, time, wda
c = wda.Client()  # it reads DEVICE_URL

def send(method, path, body=None):
    '''A request in the session. Returns the value, or the code of the error.'''
    try:
        return c.http.fetch(method, f"/session/{c.session_id}{path}", body).value
    except wda.WDARequestError as error:
        return error.value["error"]

def finger(*items, name="finger"):
    '''A point is a move, a number a pause in milliseconds, and "down" and "up" the touch.'''
    def action(item):
        if isinstance(item, tuple):
            return {"type": "pointerMove", "duration": 0, "x": item[0], "y": item[1]}
        return {"type": "pointer" + item.title()} if isinstance(item, str) else {"type": "pause", "duration": item}
    return {"type": "pointer", "id": name, "parameters": {"pointerType": "touch"}, "actions": list(map(action, items))}

def centre(**selector):
    return tuple(c(**selector).bounds.center)

def report(*values):
    print(json.dumps({"result": json.dumps(values)}))
"""


def wda_agent(root, code, **keys):
    """Write the program into a project, and return its entry for `agents`."""
    (root / "agent.py").write_text(_PRELUDE + textwrap.dedent(code), encoding="utf-8")
    return {"provider": "wda", "command": ["{python}", "-W", "ignore", "agent.py"], **keys}
