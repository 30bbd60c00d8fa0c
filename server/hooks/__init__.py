"""Coding agents' hooks: context at the start and for each prompt, and turns as they happen."""
