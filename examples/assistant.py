"""An assistant that serves many users at once, each with a memory that the others cannot reach.

    python examples/assistant.py assistant.db

It needs no model or key. To use one, pass your own function as `model`.
"""

import asyncio
import re
import sys
from collections.abc import Awaitable, Callable

import tallybook

Model = Callable[[str, str], Awaitable[str]]


async def stand_in(memory: str, message: str) -> str:
    """Says what it was told of the user. A real model would get `memory` in its system prompt."""
    await asyncio.sleep(0.01)
    remembered = re.findall(r'^- "([^"]*)" \[', memory, re.MULTILINE)
    return " ".join(remembered) if message.endswith("?") else f"You said: {message}"


async def answer(
    book: tallybook.AsyncBook, user: str, chat: str, message: str, model: Model = stand_in
) -> str:
    memory = book.scoped(user=user)
    known = await memory.context(query=message, episode=chat)
    # The model is asked before the batch opens, since other users' writes wait for a batch.
    reply = await model(known.text, message)
    async with memory.batch():
        turn = await memory.record_turn(episode=chat, text=message, reply=reply)
        if message.startswith("Remember: "):
            await memory.remember(text=message.removeprefix("Remember: "), evidence=[turn.id])
    return reply


async def visit(book: tallybook.AsyncBook, user: str, drink: str, question: str) -> None:
    await answer(book, user, f"{user}-monday", f"Remember: I drink {drink}.")
    reply = await answer(book, user, f"{user}-friday", question)
    print(f"--- {user}\n{reply}")


async def main(path: str) -> None:
    async with tallybook.open_async(path) as book:
        await book.remember(text="Every drink is free on Fridays.")  # No user, so all see it.
        await asyncio.gather(
            visit(book, "ana", "rooibos", "What do I drink?"),
            visit(book, "bo", "espresso", "Which drink is my usual?"),
        )

        erasure = await book.erase(user="bo", reason="request-1")
        report = await book.verify(probe=["espresso"])
        print(f"--- erasure {erasure.status}, audit {report.verdict}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "assistant.db"))
