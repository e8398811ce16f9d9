"""A Python agent with no model: it opens Settings and taps whatever the instruction names, until nothing is left.

agents:
  mine: {provider: python, object: "examples/python_agent.py:follow_the_words", options: {app: Settings}}
"""

import re


def follow_the_words(instruction, tools, app="Settings"):
    result = tools.call("open_app", name=app)
    tapped = {app}
    while True:
        rows = re.findall(r'\[(\d+)\] (?:Cell|Button) "([^",]+)', result.screen)
        named = [(number, text) for number, text in rows if text in instruction and text not in tapped]
        if not named:
            break
        number, text = named[0]
        tapped.add(text)
        # With a model, also record its reply: tools.turn(calls, said=..., input_tokens=..., cost_usd=...).
        result = tools.call("tap", id=int(number))
    tools.call("done", answer="I tapped what the task named.", success=len(tapped) > 1)
