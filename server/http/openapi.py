"""The OpenAPI document, from the operations that a server allows."""

from typing import Any

from ...ledger.base.version import VERSION
from ...memory.core.operation import Operation
from ..core import schemas
from ..core.access import Access
from ..core.schemas import Schema
from .failures import STATUSES

_FAILURES = {
    400: "An argument is not acceptable. Nothing was written.",
    401: "The token is missing, wrong, expired or revoked.",
    403: "The host or the origin is foreign, or the server or the token does not allow this.",
    404: "The ledger, record, episode, project or user does not exist.",
    409: "The ledger's state does not allow this, or the ledger is damaged.",
    413: "The request is too large.",
}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": [*properties]}


def _json(description: str, schema: Schema) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _described(operation: Operation) -> dict[str, Any]:
    summary, _, rest = operation.description.partition("\n\n")
    takes = schemas.input_schema(operation)
    failures = {str(status): {"$ref": f"#/components/responses/{status}"} for status in _FAILURES}
    return {
        "operationId": operation.name,
        "tags": [operation.effect],
        "summary": " ".join(summary.split()),
        "description": rest,
        "requestBody": _json("The arguments.", takes) | {"required": bool(takes.get("required"))},
        "responses": {"200": _json("The result.", schemas.output_schema(operation))} | failures,
    }


def document(access: Access) -> dict[str, Any]:
    kinds = {"type": "string", "enum": [kind.__name__ for kind in STATUSES]}
    error = _object(error=_object(type=kinds, message={"type": "string"}))
    health = _json("It is up.", _object(status={"const": "ok"}))
    metrics = {"description": "Prometheus's text format.", "content": {"text/plain": {}}}
    paths = {
        "/health": {"get": {"operationId": "health", "security": [], "responses": {"200": health}}},
        "/metrics": {"get": {"operationId": "metrics", "responses": {"200": metrics}}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tallybook", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths
        | {f"/api/{one.name}": {"post": _described(one)} for one in access.operations()},
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": error},
            "responses": {
                str(status): _json(meaning, {"$ref": "#/components/schemas/Error"})
                for status, meaning in _FAILURES.items()
            },
        },
    }
