"""Every failure as one shape of JSON, with the status that fits."""

import json
import sqlite3
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.workspace import ChromaUnreachable, UnknownConversation, UnknownRun, documents, one_line

_FAULTS_NAMED = 5
_LONGEST_MESSAGE = 2000
_RETRY_SECONDS = "5"


class Failure(documents.Document):
    error: str


class Refusal(FootnoteError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since the message may quote half a character from the request."""
    own = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": _RETRY_SECONDS}}.get(status, {})
    body = json.dumps({"error": one_line(message, _LONGEST_MESSAGE)})
    return Response(body, status, {**own, **(headers or {})}, "application/json")


def answer_failures(app: FastAPI, settings: Settings) -> None:
    async def answer(request: Request, error: Exception) -> Response:
        status, message = _explained(request, error)
        headers = error.headers if isinstance(error, HTTPException) else None
        return failure(status, settings.without_keys(message), headers)

    for kind in (FootnoteError, RequestValidationError, HTTPException, sqlite3.DatabaseError, Exception):
        app.add_exception_handler(kind, answer)


def _explained(request: Request, error: Exception) -> tuple[int, str]:
    match error:
        case Refusal():
            return error.status, str(error)
        case UnknownConversation() | UnknownRun():
            return 404, str(error)
        case SettingsError():
            return 400, str(error)
        case FootnoteError():
            cause = error.__cause__
            is_outage = isinstance(error, ChromaUnreachable) or isinstance(cause, OSError | sqlite3.Error)
            return 503 if is_outage else 409, str(error)
        case RequestValidationError():
            faults = [f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:_FAULTS_NAMED]]
            return 422, t("api.invalid", faults="; ".join(faults))
        case HTTPException(status_code=HTTPStatus.NOT_FOUND | HTTPStatus.METHOD_NOT_ALLOWED):
            return error.status_code, t("api.no_route", method=request.method, path=request.scope["path"])
        case HTTPException():
            return error.status_code, t("api.invalid", faults=error.detail)
        case sqlite3.DatabaseError():
            return 503, t("cli.storage_failed", reason=error)
    return 500, t("api.crashed", kind=type(error).__name__)
