"""Telling someone that a night went wrong."""

import os
from http.client import HTTPException
from urllib.request import Request, urlopen

import orjson

from phoneshell_pipeline.project import Project

_TIMEOUT_SECONDS = 15


def call_webhook(project: Project, sweep: str, problem: str) -> str:
    """POST the problem as JSON, if a webhook is set. Returns why that failed, without the URL, which is a secret."""
    if not (variable := project.config.webhook_env):
        return ""
    if not (url := os.environ.get(variable, "")).startswith(("http://", "https://")):
        return f"the webhook was not called: {variable} does not hold an http or https URL"
    body = orjson.dumps({"text": f"Sweep {sweep}: {problem}", "sweep": sweep, "problem": problem})
    try:
        urlopen(Request(url, body, {"Content-Type": "application/json"}), timeout=_TIMEOUT_SECONDS).close()
    except (OSError, ValueError, HTTPException) as error:
        return f"the webhook in {variable} failed: {getattr(error, 'code', '') or type(error).__name__}"
    return ""
