"""Reads replies with ByteDance's own parser. It runs in the environment of `make peers`, so it imports nothing of ours.

Input: a JSON list of a reply, a width and a height. Output: the official prompt, and for each reply the size to which
the picture is resized and the parsed actions.
"""

import json
import sys

if __name__ == "__main__":
    from ui_tars.action_parser import add_box_token, parse_action_to_structure_output, smart_resize
    from ui_tars.prompt import MOBILE_USE_DOUBAO

    read = [
        {
            "size": smart_resize(height, width)[::-1],
            "actions": parse_action_to_structure_output(reply, 1000, height, width, "qwen25vl"),
            "history": add_box_token(reply),
        }
        for reply, width, height in json.load(sys.stdin)
    ]
    print(json.dumps({"prompt": MOBILE_USE_DOUBAO, "read": read}))
