"""A question, tools, and a way to read a stream to its end."""

from assistant.llm.messages import ReasoningPiece, Retry, TextPiece, ToolMessage, UserMessage


def _tool(name, required, **types):
    properties = {parameter: {"type": kind} for parameter, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "function": {"name": name, "description": name, "parameters": parameters}}


TOOLS = [_tool("search_notes", ["query"], top_k="integer", query="string"), _tool("list_notes", [])]
QUESTION = [UserMessage("Which tea?")]


def drain(stream):
    pieces = []
    while True:
        try:
            pieces.append(next(stream))
        except StopIteration as end:
            return pieces, end.value


def ask(client, messages=QUESTION, tools=TOOLS, **options):
    return drain(client.stream("Be brief.", messages, tools, **options))


def answered(reply):
    return [reply, *(ToolMessage(call.id, call.name, "[1] Green tea.") for call in reply.tool_calls)]


def retries(pieces):
    return [piece for piece in pieces if isinstance(piece, Retry)]


def on_screen(pieces):
    """The reasoning and the text that a front end is left showing."""
    start = max((at + 1 for at, piece in enumerate(pieces) if isinstance(piece, Retry)), default=0)
    return tuple(
        "".join(piece.text for piece in pieces[start:] if isinstance(piece, kind))
        for kind in (ReasoningPiece, TextPiece)
    )
