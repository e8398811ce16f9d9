"""The start of a program that calls the phone's tools over MCP."""

# The protocol by hand, which starts far sooner than the SDK and shows that any client will do.
CLIENT = """
import json, os, subprocess, sys, time, urllib.error, urllib.request
URL, TOKEN = os.environ["PHONESHELL_MCP_URL"], os.environ["PHONESHELL_MCP_TOKEN"]
def send(method, token=TOKEN, **params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Accept": "application/json"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(opener.open(urllib.request.Request(URL, body, headers)))["result"]
def call(name, /, **arguments):
    return send("tools/call", name=name, arguments=arguments)
"""
