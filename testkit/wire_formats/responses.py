"""OpenAI's Responses API, which Azure serves too."""

import json

from testkit.wire_formats.chat import Chat
from testkit.wire_formats.request import Message, as_json, linked_image, only, require


class Responses(Chat):
    def thought(self, reasoning, signature):
        return f"rs_{signature}", signature

    def read(self, request):
        body, messages = request.body, request.messages
        only(
            body,
            "model input instructions tools tool_choice parallel_tool_calls max_output_tokens temperature top_p "
            "reasoning include store stream text prompt_cache_key prompt_cache_options service_tier",
        )
        request.model, request.system = body["model"], body.get("instructions") or ""
        request.tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}
        for item in body["input"]:
            kind = item.get("type", "message")
            role = {"function_call_output": "tool", "message": item.get("role")}.get(kind, "assistant")
            if role in ("system", "developer"):
                request.system += item["content"] if isinstance(item["content"], str) else item["content"][0]["text"]
                continue
            if not (role == "assistant" and messages[-1].role == "assistant"):
                messages.append(Message(role, answers=item["call_id"] if role == "tool" else ""))
            message = messages[-1]
            if kind == "reasoning":
                message.thought = item["id"], item["encrypted_content"]
            elif kind == "function_call":
                message.calls.append((item["call_id"], item["name"], json.loads(item["arguments"])))
            elif isinstance(content := item["output" if role == "tool" else "content"], str):
                message.text += content
            else:
                for part in content:
                    if part["type"] == "input_image":
                        message.images.append(linked_image(part["image_url"]))
                    else:
                        require(part["type"] == ("output_text" if role == "assistant" else "input_text"), "text type")
                        message.text += part["text"]

    def write(self, request, say, calls, signature):
        output = []
        if say.reasoning:
            summary = [{"type": "summary_text", "text": say.reasoning}]
            output.append(
                {"type": "reasoning", "id": f"rs_{signature}", "summary": summary, "encrypted_content": signature}
            )
        if say.text:
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{signature}", "role": "assistant", "content": content})
            output[-1] |= {"phase": "commentary"} if say.commentary else {}
        for call_id, name, arguments in calls:
            made = {"id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": as_json(arguments)}
            output.append({"type": "function_call", **made})
        given, cached, written = say.tokens
        incomplete = say.ending("max_output_tokens", "content_filter", None)
        return {
            "id": f"resp_{signature}",
            "object": "response",
            "created_at": 1,
            "model": request.model,
            "status": "incomplete" if incomplete else "completed",
            "incomplete_details": incomplete and {"reason": incomplete},
            "output": [item | {"status": "completed"} for item in output],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": given,
                "input_tokens_details": {"cached_tokens": cached},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": given + written,
            },
        }
