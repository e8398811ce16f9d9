"""An agent that speaks WebDriverAgent, through facebook-wda's own client. It reads the phone's model number.

agents:
  own: {provider: wda, command: ["{python}", examples/wda_agent.py, "{url}", "{instruction}"]}
"""

import json
import sys

import wda

url, instruction = sys.argv[1:]
print(f"The task is: {instruction}", file=sys.stderr)  # a real agent would show this and the screen to its model

settings = wda.Client(url).session("com.apple.Preferences")
settings(label="General").tap()
settings(label="About").tap()
row = settings(className="Cell", labelContains="Model Number").get()

print(json.dumps({"result": row.value or row.label, "success": True}))
