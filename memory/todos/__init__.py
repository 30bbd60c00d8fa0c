"""To-dos, their lists, and reminders."""
