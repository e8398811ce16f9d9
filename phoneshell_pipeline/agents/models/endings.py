"""How a request ended, in the same words for every vendor: how its reply finished, or whose fault its error is."""

import re
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse, TextPart

from phoneshell_pipeline.errors import FaultReason
from phoneshell_pipeline.evidence import Finish

# The first row that fits decides.
_FAULTS: tuple[tuple[type[Exception], FaultReason], ...] = (
    (exceptions.ModelAuthenticationError, FaultReason.BAD_KEY),
    (exceptions.ModelQuotaExceededError, FaultReason.OUT_OF_CREDIT),
    (exceptions.ModelNotFoundError, FaultReason.UNKNOWN_MODEL),
    (exceptions.UserError, FaultReason.BAD_SETTINGS),
    (exceptions.ModelContextWindowExceededError, FaultReason.CONTEXT_WINDOW),
    (exceptions.ModelRequestRejectedError, FaultReason.REQUEST_REJECTED),
    (exceptions.ModelRateLimitError, FaultReason.RATE_LIMITED),
    (exceptions.ModelTimeoutError, FaultReason.PROVIDER_TIMEOUT),
    (exceptions.ModelConnectionError, FaultReason.PROVIDER_UNREACHABLE),
)
# Bedrock answers 403 to these too.
_BAD_AWS_KEY = ("UnrecognizedClientException", "InvalidSignatureException", "ExpiredTokenException")
_POLICY_CODE = re.compile(r"content_filter|\w+_policy(_violation)?")
_POLICY_WORDS = re.compile(r"usage polic|content (management|filtering) policy", re.IGNORECASE)
_BROKEN_CALL = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "malformed_tool_use")
_ACCOUNT_BLOCKED = "PUP_LIMITED_DISABLED"


def finish_reason(response: ModelResponse) -> str:
    """The provider's own word for how the reply ended, and for a refusal its explanation."""
    details = response.provider_details or {}
    stated = details.get("finish_reason") or details.get("block_reason") or response.finish_reason
    return ": ".join(str(said) for said in (stated, details.get("refusal")) if said)


def finish_of(response: ModelResponse) -> Finish | Exception:
    """How the reply finished, or an error if the provider and not the model caused that ending."""
    stated, model = finish_reason(response), response.model_name or ""
    if stated.startswith(_ACCOUNT_BLOCKED):
        return exceptions.ModelAuthenticationError(model, f"the provider has blocked this account: {stated}")
    if response.finish_reason == "content_filter":
        return Finish.REFUSED
    if response.finish_reason == "length":
        return Finish.CUT_OFF
    if stated in _BROKEN_CALL:
        return Finish.MALFORMED
    if response.finish_reason == "error":
        return exceptions.ModelAPIError(model, f"the reply broke off: {stated}")
    if response.tool_calls:
        return Finish.COMPLETE
    if not (response.text or "").strip():
        if response.finish_reason and response.usage.input_tokens:
            return Finish.EMPTY
        return exceptions.ModelEmptyResponseError(model, "the reply was empty")
    if response.finish_reason == "tool_call":  # the server could not parse the call that the model began
        return Finish.MALFORMED
    phases = {(part.provider_details or {}).get("phase") for part in response.parts if isinstance(part, TextPart)}
    return Finish.INTERIM if phases == {"commentary"} else Finish.COMPLETE


def is_refusal(error: BaseException) -> bool:
    """Whether this HTTP error is a content policy's refusal. Other vendors send a refusal as a normal reply."""
    if getattr(error, "status_code", None) not in (400, 403):
        return False
    flagged = {"flagged_input", "reasons"} & _metadata(error).keys()  # by OpenRouter's moderation
    code = str(getattr(error, "provider_error_code", ""))
    return bool(flagged or _POLICY_CODE.fullmatch(code) or _POLICY_WORDS.search(wording(error)))


def reason_for(error: BaseException) -> FaultReason:
    if type(error).__name__ == "RefreshError" and not getattr(error, "retryable", False):  # of Google's credentials
        return FaultReason.BAD_KEY
    reason = next((reason for kind, reason in _FAULTS if isinstance(error, kind)), FaultReason.PROVIDER_ERROR)
    if reason is FaultReason.BAD_KEY and getattr(error, "status_code", None) == 403:
        return reason if getattr(error, "provider_error_code", None) in _BAD_AWS_KEY else FaultReason.FORBIDDEN
    if reason is FaultReason.UNKNOWN_MODEL and "No endpoints found that" in wording(error):
        return FaultReason.BAD_SETTINGS  # OpenRouter knows the model, but no route to it takes images, or tools
    return reason


def wording(error: BaseException) -> str:
    """The provider's own message, where it gave one, and that of the provider behind OpenRouter."""
    said = getattr(error, "body", None)
    while isinstance(said, dict):
        said = (
            said.get("error") or said.get("Error") or said.get("message") or said.get("Message") or said.get("detail")
        )
    text = str(said or error) or type(error).__name__
    behind = _metadata(error)
    text = ": ".join(str(part) for part in (text, behind.get("provider_name"), behind.get("raw")) if part)
    return f"HTTP {status}: {text}" if (status := getattr(error, "status_code", None)) else text


def retry_after(error: BaseException) -> float:
    """The seconds in Retry-After. Pydantic AI reads whole seconds and dates, but some gateways send a fraction."""
    header = (getattr(error, "headers", None) or {}).get("retry-after", "")
    return float(getattr(error, "retry_after", None) or (header if re.fullmatch(r"\d+\.\d+", header) else 0))


def _metadata(error: BaseException) -> dict[str, Any]:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and "error" in body:
        body = body["error"]
    found = body.get("metadata") if isinstance(body, dict) else None
    return found if isinstance(found, dict) else {}
