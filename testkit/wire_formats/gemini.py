"""Google's Gemini API, which Vertex serves too."""

import re

from testkit.wire_formats.chat import Chat
from testkit.wire_formats.request import Message, image_of, only, require


class Gemini(Chat):
    def key(self, headers):
        return headers.get("x-goog-api-key") or super().key(headers)

    def bad_key(self, message):
        """Google answers 400, and only the details tell it from any other bad request."""
        body = self.error(400, message)
        body["error"]["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        return 400, body

    def error(self, code, message):
        states = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
        return {"error": {"code": code, "message": message, "status": states.get(code, "INTERNAL")}}

    def thought(self, reasoning, signature):
        return signature

    def read(self, request):
        body = request.body
        only(body, "contents systemInstruction tools toolConfig generationConfig safetySettings")
        request.model = re.search(r"/models/(.+):generateContent", request.path)[1]
        request.system = "".join(part["text"] for part in body.get("systemInstruction", {}).get("parts", ()))
        for declared in (d for tool in body.get("tools", ()) for d in tool["functionDeclarations"]):
            request.tools[declared["name"]] = _either(declared, "parametersJsonSchema")
        for item in body["contents"]:
            message = Message({"user": "user", "model": "assistant"}[item["role"]])
            for part in item["parts"]:
                if made := part.get("functionCall"):
                    message.thought = message.thought if message.calls else part.get("thoughtSignature")
                    message.calls.append((made["id"], made["name"], made["args"]))
                elif result := part.get("functionResponse"):
                    require(result["name"] and isinstance(result["response"], dict), "a response is an object")
                    text = "\n".join(map(str, _leaves(result["response"])))
                    images = [self._inline(inner) for inner in result.get("parts") or ()]
                    request.messages.append(Message("tool", text, images, answers=result["id"]))
                elif "inlineData" in part:
                    message.images.append(self._inline(part))
                elif not part.get("thought"):
                    message.text += part["text"]
            if message != Message("user"):
                request.messages.append(message)

    def _inline(self, part):
        blob = _either(part, "inlineData")
        return image_of(_either(blob, "mimeType"), blob["data"])

    def write(self, request, say, calls, signature):
        parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        parts += [{"text": say.text}] if say.text else []
        made = [{"functionCall": {"id": call_id, "name": name, "args": given}} for call_id, name, given in calls]
        if made and say.reasoning:
            made[0]["thoughtSignature"] = signature
        given, cached, written = say.tokens
        finish = say.ending("MAX_TOKENS", "SAFETY", "STOP")
        return {
            "candidates": [{"content": {"role": "model", "parts": parts + made}, "finishReason": finish}],
            "modelVersion": request.model,
            "responseId": signature,
            "usageMetadata": {
                "promptTokenCount": given,
                "cachedContentTokenCount": cached,
                "candidatesTokenCount": written,
                "totalTokenCount": given + written,
            },
        }


def _either(mapping, name):
    """Google reads a field's name in camel case or snake case."""
    return mapping[name if name in mapping else re.sub("[A-Z]", lambda found: "_" + found[0].lower(), name)]


def _leaves(value):
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)]
    return [value]
