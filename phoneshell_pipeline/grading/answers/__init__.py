"""Reading what an agent said: the values in it, whether it is one value alone, and what its prose states."""

from phoneshell_pipeline.grading.answers.form import AnswerForm, form_of
from phoneshell_pipeline.grading.answers.markup import plain, without_reasoning

__all__ = ["AnswerForm", "form_of", "plain", "without_reasoning"]
