"""The vendors' wire formats, for the stand-in model server: how each request is read and refused, and each reply."""

import base64
import io
import json
import re
from dataclasses import dataclass, field

from PIL import Image

# The tightest limits among the vendors, applied to all.
MAX_IMAGES = 20
MAX_IMAGE_PIXELS = 2000
MAX_IMAGE_BYTES = 5_000_000
MAX_TEXT = 400_000


class Refusal(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Refusal(complaint)


@dataclass
class Message:
    role: str
    """`user`, `assistant` or `tool`."""
    text: str = ""
    images: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    """Each an id, a name and the arguments."""
    answers: str = ""
    thought: object = None


@dataclass
class Request:
    """A request as it came, and what it says in no vendor's format."""

    path: str
    headers: dict
    body: dict
    at: float
    model: str = ""
    system: str = ""
    tools: dict = field(default_factory=dict)
    """Each tool's JSON Schema, by name."""
    messages: list = field(default_factory=list)

    @property
    def turn(self):
        return 1 + sum(message.role == "assistant" for message in self.messages)

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def latest(self):
        """The text since the model last spoke."""
        start = max((n + 1 for n, message in enumerate(self.messages) if message.role == "assistant"), default=0)
        return "\n".join(message.text for message in self.messages[start:])

    @property
    def images(self):
        return [image for message in self.messages for image in message.images]

    def id_of(self, text):
        """The id of the element with this text on the latest screen."""
        return int(re.findall(rf'\[(\d+)\] \w+ "{re.escape(text)}"', self.latest)[0])

    def verify(self, thoughts):
        require(self.messages[0].role == "user" and self.messages[-1].role != "assistant", "the user starts and ends")
        require(len(self.images) <= MAX_IMAGES, "too many images")
        require(len(self.text) <= MAX_TEXT, "the prompt is too long")
        require(all(schema["type"] == "object" for schema in self.tools.values()), "a tool takes an object")
        waiting, used = [], set()
        for message in self.messages:
            if message.role == "tool":
                require(message.answers in waiting, f"no call has the id {message.answers}")
                waiting.remove(message.answers)
                continue
            require(not waiting, f"calls {waiting} have no result")
            require(message.text or message.images or message.calls, "a message is empty")
            for call_id, name, arguments in message.calls:
                require(call_id not in used, "call ids must be unique")
                require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "a tool's name is malformed")
                require(isinstance(arguments, dict), "arguments must be an object")
                require(thoughts.get(call_id, message.thought) == message.thought, "reasoning was dropped or changed")
                waiting.append(call_id)
                used.add(call_id)
        require(not waiting, f"calls {waiting} have no result")


def _image(media_type, data):
    content = base64.b64decode(data, altchars=b"-_" if re.search("[-_]", data) else None)
    image = Image.open(io.BytesIO(content))
    require(Image.MIME[image.format] == media_type, "the image is not of its stated type")
    require(max(image.size) <= MAX_IMAGE_PIXELS and len(content) <= MAX_IMAGE_BYTES, "the image is too large")
    return image


def _linked_image(url):
    return _image(*re.fullmatch(r"data:(image/\w+);base64,(.+)", url).groups())


def _only(body, keys):
    require(not (strays := body.keys() - set(keys.split())), f"unknown fields {strays}")


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class Chat:
    """Chat Completions, as open-source servers speak it."""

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
                    message.images.append(_linked_image(part["image_url"]["url"]))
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
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": _json(arguments)}}
                for call_id, name, arguments in calls
            ]
        message |= self.thought_fields(say.reasoning, signature) if say.reasoning else {}
        finish = "length" if say.cut_off else "tool_calls" if calls else "stop"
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


class Responses(Chat):
    """OpenAI's Responses API."""

    def thought(self, reasoning, signature):
        return f"rs_{signature}", signature

    def read(self, request):
        body, messages = request.body, request.messages
        _only(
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
                        message.images.append(_linked_image(part["image_url"]))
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
        for call_id, name, arguments in calls:
            made = {"id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": _json(arguments)}
            output.append({"type": "function_call", **made})
        given, cached, written = say.tokens
        return {
            "id": f"resp_{signature}",
            "object": "response",
            "created_at": 1,
            "model": request.model,
            "status": "incomplete" if say.cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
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
        _only(
            body,
            "model max_tokens messages system tools tool_choice thinking output_config temperature top_p top_k "
            "stop_sequences stream metadata cache_control service_tier",
        )
        require("anthropic-version" in request.headers, "anthropic-version is required")
        require(body["max_tokens"] > body.get("thinking", {}).get("budget_tokens", 0), "max_tokens is too small")
        require(json.dumps(body).count('"cache_control"') <= 4, "at most four cache breakpoints")
        system = body.get("system", "")
        request.system = system if isinstance(system, str) else "".join(block["text"] for block in system)
        request.model = body["model"]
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
            message.images.append(_image(block["source"]["media_type"], block["source"]["data"]))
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
            "stop_reason": "max_tokens" if say.cut_off else "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": given - cached, "cache_read_input_tokens": cached, "output_tokens": written},
        }
        if not request.body.get("stream"):
            return reply
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in self._events(reply))

    def _events(self, reply):
        """The client streams whenever a reply may be long."""
        yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
        for index, block in enumerate(reply["content"]):
            if block["type"] == "tool_use":
                deltas = [{"type": "input_json_delta", "partial_json": _json(block["input"])}]
                empty = {"input": {}}
            else:
                empty = {key: "" for key in block if key != "type"}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": reply["usage"]}
        yield {"type": "message_stop"}


class Gemini(Chat):
    def key(self, headers):
        return headers.get("x-goog-api-key")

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
        _only(body, "contents systemInstruction tools toolConfig generationConfig safetySettings")
        request.model = re.search(r"/v1beta/models/(.+):generateContent", request.path)[1]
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
        return _image(_either(blob, "mimeType"), blob["data"])

    def write(self, request, say, calls, signature):
        parts = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        parts += [{"text": say.text}] if say.text else []
        made = [{"functionCall": {"id": call_id, "name": name, "args": given}} for call_id, name, given in calls]
        if made and say.reasoning:
            made[0]["thoughtSignature"] = signature
        given, cached, written = say.tokens
        finish = "MAX_TOKENS" if say.cut_off else "STOP"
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


def format_at(path):
    starts = {
        "/v1/chat/completions": Chat,
        "/api/v1/chat/completions": OpenRouter,
        "/v1/responses": Responses,
        "/v1/messages": Anthropic,
        "/v1beta/models/": Gemini,
    }
    return next(kind for start, kind in starts.items() if path.startswith(start))()
