"""The context as an MCP resource and an MCP prompt, for clients that attach it themselves."""

from typing import Any
from urllib.parse import parse_qsl

from mcp import MCPError, types

from ...ledger.base import caller
from ...ledger.base.errors import Error
from ...operations import OPERATIONS
from ..core.service import Service
from .clients import client_of

URI = "tallybook://context"
_DESCRIPTION = "What is remembered: recent turns, current values, due decisions and summaries."
_ARGUMENTS = ("query", "project", "user", "episode", "budget")
_EMPTY = "Nothing is remembered yet."


def handlers(service: Service) -> dict[str, Any]:
    """For the SDK's server."""
    operation = OPERATIONS["context"]

    async def block(context: Any, arguments: dict[str, str]) -> str:
        try:
            given = {name: value for name, value in arguments.items() if value}
            with caller.acting_as(client_of(context)):
                result = await service.call(operation, given)
                service.gave(operation, given, result)
            return str(result.text or _EMPTY)
        except Error as cause:
            raise MCPError(types.INVALID_PARAMS, str(cause)) from None

    async def list_resources(context: Any, params: Any) -> types.ListResourcesResult:
        resource = types.Resource(
            name="context", uri=URI, description=_DESCRIPTION, mime_type="text/markdown"
        )
        return types.ListResourcesResult(resources=[resource])

    async def list_templates(context: Any, params: Any) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(
            name="context",
            uri_template=f"{URI}{{?{','.join(_ARGUMENTS)}}}",
            description=_DESCRIPTION,
            mime_type="text/markdown",
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(
        context: Any, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        address, _, query = str(params.uri).partition("?")
        if address != URI:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {URI}.")
        text = await block(context, dict(parse_qsl(query)))
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/markdown")
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(context: Any, params: Any) -> types.ListPromptsResult:
        arguments = [
            types.PromptArgument(name=name, description=operation.parameters[name].description)
            for name in _ARGUMENTS
        ]
        prompt = types.Prompt(name="context", description=_DESCRIPTION, arguments=arguments)
        return types.ListPromptsResult(prompts=[prompt])

    async def get_prompt(
        context: Any, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if params.name != "context":
            raise MCPError(types.INVALID_PARAMS, "The only prompt is `context`.")
        content = types.TextContent(type="text", text=await block(context, params.arguments or {}))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    return {
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read_resource,
        "on_list_prompts": list_prompts,
        "on_get_prompt": get_prompt,
    }
