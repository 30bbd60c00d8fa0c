"""A LangGraph agent whose long-term store is a ledger. Needs `tallybook[langgraph]`.

The model is scripted, so this runs offline. Put your own chat model in its place.
"""

import tempfile
import uuid

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import tallybook
from tallybook.adapters.langgraph import TallybookStore

call = {"name": "save_note", "args": {"text": "Allergic to peanuts"}, "id": "call-1"}
script = [AIMessage("", tool_calls=[call]), "Noted.", "Skip the satay.", "Try the satay."]
model = GenericFakeChatModel(messages=iter(script))


@tool
def save_note(text: str, config: RunnableConfig) -> str:
    """Keep a note about the user for later conversations."""
    get_store().put(("notes", config["configurable"]["user"]), uuid.uuid4().hex, {"text": text})
    return "Saved."


def answer(state: MessagesState, config: RunnableConfig) -> MessagesState:
    user = config["configurable"]["user"]
    found = get_store().search(("notes", user), query=state["messages"][-1].text, limit=5)
    notes = "; ".join(item.value["text"] for item in found) or "nothing"
    print(f"{user.title()}'s model was told: {notes}")
    return {"messages": [model.invoke([("system", f"You know: {notes}"), *state["messages"]])]}


builder = StateGraph(MessagesState).add_node(answer).add_node("tools", ToolNode([save_note]))
builder.add_edge(START, "answer").add_edge("tools", "answer")
builder.add_conditional_edges("answer", tools_condition)

with tempfile.TemporaryDirectory() as folder, tallybook.open(f"{folder}/book.db") as book:
    # Each item is filed under its user, so that `subject` and `erase` reach it.
    graph = builder.compile(store=TallybookStore(book, user_of=lambda namespace: namespace[1]))
    for user, text in [("ana", "I can't eat peanuts."), ("ana", "Lunch?"), ("bo", "Lunch?")]:
        state = graph.invoke({"messages": [("user", text)]}, {"configurable": {"user": user}})
        print(f"{user}: {text} -> {state['messages'][-1].text}")

    book.erase(user="ana", reason="request-17")
    print("Audit:", book.verify(probe=["peanuts"]).verdict)
