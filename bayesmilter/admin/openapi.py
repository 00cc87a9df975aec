"""The OpenAPI description, made from the table of operations."""

from typing import Any

from pydantic import TypeAdapter

from bayesmilter import __version__
from bayesmilter.admin.answers import Error
from bayesmilter.admin.api import OPERATIONS, PREFIX, Operation

Json = dict[str, Any]

_FAILURES = {
    "4XX": "400 bad input, 401 wrong token, 404 unknown id, 413 body too large, 415 a form.",
    "503": "The store is away or slow. The request is safe to repeat.",
}
_MESSAGE_BODY = {
    "required": True,
    "description": "One raw message, of at most limits.http_body_bytes.",
    "content": {"message/rfc822": {"schema": {"type": "string", "format": "binary"}}},
}


def describe_api() -> Json:
    types = dict.fromkeys([Error, *(operation.answer_type() for operation in OPERATIONS)])
    references, definitions = TypeAdapter.json_schemas(
        [(answer, "serialization", TypeAdapter(answer)) for answer in types],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {answer: schema for (answer, _), schema in references.items()}
    paths: Json = {
        "/healthz": _public("healthz", "The HTTP listener is alive."),
        "/readyz": _public(
            "readyz", "The store can be written and suits the settings.", can_fail=True
        ),
        "/metrics": _public("metrics", "Prometheus metrics."),
    }
    for operation in OPERATIONS:
        methods = paths.setdefault(PREFIX + operation.path, {})
        methods[operation.method.lower()] = _describe(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "bayesmilter", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "admin.token"}
            },
            "schemas": definitions["$defs"],
        },
    }


def _describe(operation: Operation, schemas: dict[Any, Json]) -> Json:
    def response(description: str, answer: Any) -> Json:
        content = {"application/json": {"schema": schemas[answer]}}
        return {"description": description, "content": content}

    query = operation.query_type().model_json_schema()
    return {
        "operationId": operation.handler.__name__,
        "summary": operation.handler.__doc__,
        "parameters": [
            _parameter(name, schema, operation.path, name in query.get("required", ()))
            for name, schema in query["properties"].items()
        ],
        **({"requestBody": _MESSAGE_BODY} if operation.takes_message else {}),
        "responses": {
            "200": response("Done.", operation.answer_type()),
            **{status: response(text, Error) for status, text in _FAILURES.items()},
        },
    }


def _parameter(name: str, schema: Json, path: str, is_required: bool) -> Json:
    return {
        "name": name,
        "in": "path" if f"{{{name}}}" in path else "query",
        "required": is_required,
        "description": schema.pop("description", ""),
        "schema": schema.get("anyOf", [schema])[0],  # a query string has no null
    }


def _public(name: str, summary: str, can_fail: bool = False) -> Json:
    responses = {"200": {"description": "Done."}}
    if can_fail:
        responses["503"] = {"description": "It cannot, or does not."}
    operation = {"operationId": name, "summary": summary, "security": [], "responses": responses}
    return {"get": operation}
