"""Agents that run as a process of their own: a Python function, or a program that speaks MCP or WebDriverAgent."""
