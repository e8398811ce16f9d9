"""What a reader of an exported trajectory could not tell from the trajectory itself."""

from phoneshell_pipeline.exchange.trajectory import AgentRun


def dialect_note(run: AgentRun) -> str:
    """Empty for an agent that calls tools."""
    if (dialect := run.settings.get("dialect", "tools")) == "tools":
        return ""
    return (
        f"The model wrote its actions as text, in the {dialect} dialect. The tool calls are what that text was read "
        "as, in the model's own coordinates. It was sent the result of a call only if the call failed."
    )
