"""Chat Completions, and OpenRouter's form of it."""

import json

from testkit.wire_formats.request import Message, as_json, linked_image, require


class Chat:
    """Chat Completions, as open-source servers speak it."""

    STREAM_TYPE = "text/event-stream"

    def key(self, headers):
        return headers.get("authorization", "").removeprefix("Bearer ")

    def bad_key(self, message):
        return 401, self.error(401, message)

    def error(self, code, message):
        return {"error": {"message": message, "type": "api_error", "code": code}}

    def thought(self, reasoning, signature):
        return reasoning

    def returned_thought(self, item):
        return item.get("reasoning_content")

    def thought_fields(self, reasoning, signature):
        return {"reasoning_content": reasoning}

    def read(self, request):
        body = request.body
        request.model = body["model"]
        request.tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())}
        for item in body["messages"]:
            message, content = Message(item["role"], thought=self.returned_thought(item)), item.get("content") or ""
            for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if part["type"] == "text":
                    message.text += part["text"]
                else:
                    require(item["role"] == "user", "only a user message may hold an image")
                    message.images.append(linked_image(part["image_url"]["url"]))
            for made in item.get("tool_calls", ()):
                message.calls.append((made["id"], made["function"]["name"], json.loads(made["function"]["arguments"])))
            message.answers = item["tool_call_id"] if item["role"] == "tool" else ""
            if item["role"] == "system":
                request.system += message.text
            else:
                request.messages.append(message)

    def write(self, request, say, calls, signature):
        message = {"role": "assistant", "content": say.text or None}
        if calls:
            message["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": as_json(arguments)}}
                for call_id, name, arguments in calls
            ]
        message |= self.thought_fields(say.reasoning, signature) if say.reasoning else {}
        finish = say.ending("length", "content_filter", "tool_calls" if calls else "stop")
        reply = {"id": signature, "object": "chat.completion", "created": 1, "model": request.model}
        reply["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
        if say.tokens:
            given, cached, written = say.tokens
            reply["usage"] = {"prompt_tokens": given, "completion_tokens": written, "total_tokens": given + written}
            reply["usage"]["prompt_tokens_details"] = {"cached_tokens": cached}
        return reply


class OpenRouter(Chat):
    BILL_USD = 0.0123

    def thought(self, reasoning, signature):
        return [(reasoning, signature)]

    def returned_thought(self, item):
        return [(detail["text"], detail["signature"]) for detail in item.get("reasoning_details", ())]

    def thought_fields(self, reasoning, signature):
        detail = {"type": "reasoning.text", "text": reasoning, "signature": signature, "format": "anthropic-claude-v1"}
        return {"reasoning": reasoning, "reasoning_details": [detail | {"index": 0}]}

    def write(self, request, say, calls, signature):
        reply = super().write(request, say, calls, signature) | {"provider": "Anthropic"}
        reply["choices"][0]["native_finish_reason"] = reply["choices"][0]["finish_reason"]
        reply["usage"]["cost"] = self.BILL_USD
        return reply
