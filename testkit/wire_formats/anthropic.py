"""Anthropic's Messages API, which Vertex serves too."""

import json
import re

from testkit.wire_formats.chat import Chat
from testkit.wire_formats.request import Message, as_json, image_of, only, require


class Anthropic(Chat):
    def key(self, headers):
        return headers.get("x-api-key") or super().key(headers)

    def error(self, code, message):
        kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
        return {"type": "error", "error": {"type": kinds.get(code, "api_error"), "message": message}}

    def thought(self, reasoning, signature):
        return reasoning, signature

    def read(self, request):
        body = request.body
        only(
            body,
            "model max_tokens messages system tools tool_choice thinking output_config temperature top_p top_k "
            "stop_sequences stream metadata cache_control service_tier anthropic_version",
        )
        require("anthropic-version" in request.headers or "anthropic_version" in body, "anthropic-version is required")
        require(body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0), "max_tokens is too small")
        require(json.dumps(body).count('"cache_control"') <= 4, "at most four cache breakpoints")
        system = body.get("system", "")
        request.system = system if isinstance(system, str) else "".join(block["text"] for block in system)
        request.model = body.get("model") or re.search(r"/models/(.+):", request.path)[1]
        request.tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}
        for item in body["messages"]:
            require(item["role"] in ("user", "assistant"), "unknown role")
            message = Message(item["role"])
            for place, block in enumerate(item["content"]):
                if block["type"] == "tool_result":
                    require(item["role"] == "user" and not (message.text or message.images), "results come first")
                    request.messages.append(result := Message("tool", answers=block["tool_use_id"]))
                    for inner in block["content"]:
                        self._content(inner, result)
                elif block["type"] == "tool_use":
                    message.calls.append((block["id"], block["name"], block["input"]))
                elif block["type"] == "thinking":
                    require(place == 0, "thinking comes first")
                    message.thought = block["thinking"], block["signature"]
                else:
                    self._content(block, message)
            if message != Message("user"):
                request.messages.append(message)

    def _content(self, block, message):
        if block["type"] == "image":
            message.images.append(image_of(block["source"]["media_type"], block["source"]["data"]))
        else:
            require(block["text"].strip(), "text blocks must not be empty")
            message.text += block["text"]

    def write(self, request, say, calls, signature):
        content = [{"type": "thinking", "thinking": say.reasoning, "signature": signature}] if say.reasoning else []
        content += [{"type": "text", "text": say.text}] if say.text else []
        content += [{"type": "tool_use", "id": call_id, "name": name, "input": given} for call_id, name, given in calls]
        given, cached, written = say.tokens
        reply = {
            "id": f"msg_{signature}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": content,
            "stop_reason": say.ending("max_tokens", "refusal", "tool_use" if calls else "end_turn"),
            "usage": {"input_tokens": given - cached, "cache_read_input_tokens": cached, "output_tokens": written},
        }
        reply["usage"]["cache_creation_input_tokens"] = say.cache_writes
        if not request.body.get("stream"):
            return reply
        return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in self._events(reply)]

    def _events(self, reply):
        """The client streams whenever a reply may be long."""
        yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
        for index, block in enumerate(reply["content"]):
            if block["type"] == "tool_use":
                deltas = [{"type": "input_json_delta", "partial_json": as_json(block["input"])}]
                empty = {"input": {}}
            else:
                empty = {key: "" for key in block if key != "type"}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": reply["usage"]}
        yield {"type": "message_stop"}
