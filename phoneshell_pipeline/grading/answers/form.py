"""What an agent is told about the form of its answer. Nothing here holds the value, so nothing can give it away."""

from dataclasses import dataclass
from typing import Any

from phoneshell_pipeline.grading.answers.expected import type_of
from phoneshell_pipeline.grading.answers.lists import is_bare_list
from phoneshell_pipeline.grading.answers.markup import without_reasoning
from phoneshell_pipeline.grading.answers.prose import LONGEST
from phoneshell_pipeline.grading.answers.values import ValueType
from phoneshell_pipeline.tasks import Check, Task


@dataclass(frozen=True)
class AnswerForm:
    kind: ValueType[Any]
    is_list: bool = False
    ordered: bool = False

    @property
    def described(self) -> str:
        if not self.is_list:
            return self.kind.described
        order = "in order" if self.ordered else "in any order"
        return f"a list {order}, separated by commas, where each item is {self.kind.described}"

    @property
    def line(self) -> str:
        """The line that is added to the instruction."""
        return f"Give your final answer as the value alone: {self.described}."

    @property
    def request(self) -> str:
        """The reply to an answer that is not bare."""
        return (
            "That is not a value alone, so it cannot be checked. This says nothing of whether it is right. Do nothing "
            f"more on the phone, and give your final answer once more with no other words: {self.described}."
        )

    def is_bare(self, answer: str) -> bool:
        """Whether the answer is a value of this form and nothing else."""
        if len(answer := without_reasoning(answer)) > LONGEST:
            return False
        return is_bare_list(answer, self.kind) if self.is_list else self.kind.is_bare(answer)


def typed_checks(task: Task) -> list[Check]:
    """The checks that say what the answer must be."""
    return [c for c in task.checks if c.kind == "answer_is" and (c.value or c.probe) and not c.negate]


def form_of(task: Task) -> AnswerForm | None:
    """None unless the task wants exactly one typed answer: no single value would satisfy two."""
    if len(checks := typed_checks(task)) != 1:
        return None
    return AnswerForm(type_of(checks[0]), checks[0].type == "list", checks[0].ordered)
