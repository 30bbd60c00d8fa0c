"""The viewer under a named token."""

import pytest


@pytest.mark.parametrize(
    ("role", "scope", "lacks"),
    [
        ("reader", {}, {"Audit"}),
        ("reader", {"user": "ana"}, {"Audit", "Erasures"}),
        ("auditor", {"project": "shop"}, {"Erasures"}),
    ],
)
def test_it_shows_what_the_token_may_see_and_follows_it(book, viewer, expect, role, scope, lacks):
    hers = {"user": "ana", "project": "shop"}
    fact = book.record_fact(key="plan", value="Team", sources=["a form"], **hers)
    book.record_todo(text="Renew the plan", **hers)
    book.record_fact(key="plan", value="Zebra", user="bo", sources=["a form"])
    token = book.create_token(name="noor", role=role, **scope).token
    opened = viewer()
    page, refused = opened.page, []
    page.on("response", lambda one: one.status >= 400 and refused.append(one.url))
    page.goto(f"{opened.server.url}/#token={token}")
    expect(page.get_by_role("heading", level=1)).to_have_text(
        "Graph" if "Audit" in lacks else "The audit passed"
    )
    links = page.locator("nav a").evaluate_all("all => all.map((one) => one.title)")
    assert {"Audit", "Erasures"} - {*links} == lacks
    for view in ("decisions", "worklist", "coverage", "todos", "events"):
        opened.visit(view, record=fact.id)
    assert ("Zebra" in page.content()) == (not scope)
    assert [one for one in refused if not one.endswith("store_info")] == []
    book.remember(text="Written meanwhile", **hers)
    expect(page.locator("main")).to_contain_text("Written meanwhile")
    book.revoke_token(name="noor")
    expect(page.locator(".contact")).to_contain_text("This token no longer works")
