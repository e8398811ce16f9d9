"""Bedrock's Converse API, plain and streamed."""

import json
import re
import struct
from urllib.parse import unquote
from zlib import crc32

from testkit.wire_formats.chat import Chat
from testkit.wire_formats.request import Message, as_json, image_of, only, require

_ERRORS = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


class Bedrock(Chat):
    STREAM_TYPE = "application/vnd.amazon.eventstream"

    def key(self, headers):
        """An API key, or the id of the access key that signed the request."""
        signed = re.match(r"AWS4-HMAC-SHA256 Credential=([^/]+)/.+/bedrock/aws4_request", headers["authorization"])
        return signed[1] if signed else super().key(headers)

    def bad_key(self, message):
        return 403, {"__type": "UnrecognizedClientException", "message": message}

    def error(self, code, message):
        return {"__type": _ERRORS.get(code, "InternalServerException"), "message": message}

    def thought(self, reasoning, signature):
        return reasoning, signature

    def read(self, request):
        body = request.body
        only(body, "messages system inferenceConfig toolConfig additionalModelRequestFields")
        request.model = unquote(request.path.split("/")[2])
        request.system = "".join(block.get("text", "") for block in body.get("system", ()))
        specs = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", ()) if "toolSpec" in tool]
        request.tools = {spec["name"]: spec["inputSchema"]["json"] for spec in specs}
        for item in body["messages"]:
            message = Message(item["role"])
            for block in item["content"]:
                if result := block.get("toolResult"):
                    request.messages.append(answer := Message("tool", answers=result["toolUseId"]))
                    for inner in result["content"]:
                        self._content(inner, answer)
                elif made := block.get("toolUse"):
                    message.calls.append((made["toolUseId"], made["name"], made["input"]))
                elif thought := block.get("reasoningContent"):
                    message.thought = thought["reasoningText"]["text"], thought["reasoningText"]["signature"]
                elif "cachePoint" not in block:
                    self._content(block, message)
            if message != Message("user"):
                request.messages.append(message)

    def _content(self, block, message):
        if image := block.get("image"):
            message.images.append(image_of(f"image/{image['format']}", image["source"]["bytes"]))
        else:
            require(block["text"].strip(), "text blocks must not be empty")
            message.text += block["text"]

    def write(self, request, say, calls, signature):
        thought = {"reasoningContent": {"reasoningText": {"text": say.reasoning, "signature": signature}}}
        content = [thought] if say.reasoning else []
        content += [{"text": say.text}] if say.text else []
        content += [{"toolUse": {"toolUseId": key, "name": name, "input": given}} for key, name, given in calls]
        given, cached, written = say.tokens
        usage = {"inputTokens": given - cached, "cacheReadInputTokens": cached, "outputTokens": written}
        reply = {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": say.ending("max_tokens", "guardrail_intervened", "tool_use" if calls else "end_turn"),
            "usage": usage | {"totalTokens": given + written},
            "metrics": {"latencyMs": 1},
        }
        return [_frame(*event) for event in self._events(reply)] if request.path.endswith("-stream") else reply

    def _events(self, reply):
        yield "messageStart", {"role": "assistant"}
        for index, block in enumerate(reply["output"]["message"]["content"]):
            place, deltas = {"contentBlockIndex": index}, [block]
            if made := block.get("toolUse"):
                start = {"toolUse": {"toolUseId": made["toolUseId"], "name": made["name"]}}
                yield "contentBlockStart", place | {"start": start}
                deltas = [{"toolUse": {"input": as_json(made["input"])}}]
            elif thought := block.get("reasoningContent"):
                deltas = [{"reasoningContent": {key: value}} for key, value in thought["reasoningText"].items()]
            yield from (("contentBlockDelta", place | {"delta": delta}) for delta in deltas)
            yield "contentBlockStop", place
        yield "messageStop", {"stopReason": reply["stopReason"]}
        yield "metadata", {"usage": reply["usage"], "metrics": reply["metrics"]}


def _frame(kind, event):
    """One message of AWS's binary event stream: two lengths, headers and a payload, with two checksums."""
    fields = {b":event-type": kind.encode(), b":message-type": b"event"}
    headers = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
    payload = json.dumps(event).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
    return message + struct.pack(">I", crc32(message))
