def test_a_todos_panel_shows_what_belongs_to_it(book, viewer, expect):
    move = book.record_todo(text="Move house", list="Home", due="2020-01-01")
    book.record_todo(text="Pack <b>books</b>", parent=move.key)
    book.record_todo(text="Hire a van")
    book.update_todo(id=move.key, blocked_by=["TODO-1"], comment="Keys come on Friday")
    reminder = book.record_reminder(text="Read the meter", at="2020-01-01")
    shown = viewer()
    panel = shown.visit("graph", record=move.id).locator("aside.panel")
    for title, text in {
        "Where it stands": "overdue",
        "Subtasks": "HOME-2 Pack <b>books</b>",
        "Blocked by": "Hire a van",
        "Comments": "Keys come on Friday",
    }.items():
        expect(panel.locator(f"section:has(h3:text-is('{title}'))")).to_contain_text(text)
    shown.visit("graph", record=book.todos().lists[0].id)
    expect(panel).to_contain_text("HOME-1 Move house")
    shown.visit("graph", record=reminder.id)
    expect(panel).to_contain_text("triggered")


def test_the_view_groups_todos_and_follows_their_changes(book, viewer, expect):
    move = book.record_todo(text="Move house", list="Home", due="2020-01-01")
    book.record_todo(text="Hire a van", status="in_progress")
    book.record_reminder(text="Read the meter", at="2020-01-01")
    page = viewer().visit("todos")
    expect(page.locator("main h2")).to_have_text(["Reminders", "In progress", "To do"])
    expect(page.locator(".task .badge")).to_have_text(["triggered", "overdue"])
    page.get_by_role("link", name="Home", exact=True).click()
    expect(page.locator(".task")).to_contain_text(["HOME-1 Move house"])
    book.update_todo(id=move.key, status="done")
    expect(page.locator(".stat strong")).to_have_text(["0", "0", "0", "1"])
    page.get_by_role("link", name="Done and cancelled too").click()
    expect(page.locator("main h2")).to_have_text(["Done"])
