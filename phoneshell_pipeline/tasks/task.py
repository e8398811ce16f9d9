"""A task, and the two hashes that say what the phone did and how it is graded."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

import orjson
import pydantic

from phoneshell_pipeline.base.hashing import digest
from phoneshell_pipeline.base.yaml import Keyword, Model, Name, Seconds, keyword, refusal
from phoneshell_pipeline.tasks.checks import Check
from phoneshell_pipeline.tasks.effects import Fixture, SideEffects
from phoneshell_pipeline.tasks.params import Param, ParamError, Params, Values
from phoneshell_pipeline.tasks.steps import Action, TaskStep
from phoneshell_pipeline.tasks.template import Template, without_notes
from phoneshell_pipeline.tasks.values import from_json, to_json

Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
T = TypeVar("T", bound="Task")

_INSTANCES_KEPT = 256


class Requirements(Model):
    """What the phone or the agent must offer. A phone that lacks something leaves the task to other phones."""

    apps: tuple[str, ...] = ()
    """The bundle ids of apps that the phone must have, as well as the task's own `app`."""
    tags: tuple[str, ...] = ()
    """Tags that the phone's device file must have, such as `sandbox`."""
    locale: str = ""
    """The language or locale that the phone must use, such as `en` or `en_US`."""
    network: bool = False
    """The phone's device file must not say `network: false`."""
    screenshots: bool = False
    """The task needs screenshots, so it is skipped for an agent that is given none."""


class Task(Model):
    """One task file.

    With `params`, the fields hold the values of one draw: the defaults when it is loaded, and any other after `bind`.
    The hashes and `to_json` are those of the file, and so the same for every draw.
    """

    id: Name
    name: Text
    params: dict[str, Param] = pydantic.Field(default_factory=dict)
    """Parameters: values that differ from trial to trial, and fill `${...}`."""
    instruction: Text
    """What the agent is asked to do."""
    app: str = ""
    """The bundle id of the app that the task is about. A phone without that app does not run the task."""
    difficulty: Annotated[Literal["easy", "medium", "hard"], Keyword] = "medium"
    tags: tuple[str, ...] = ()
    requires: Requirements = Requirements()
    fixtures: tuple[Fixture, ...] = ()
    """Rows of data that are made before `setup`, and deleted afterwards."""
    setup: tuple[TaskStep, ...] = ()
    """Steps that are played before the agent starts."""
    checks: Annotated[tuple[Check, ...], pydantic.Field(min_length=1)]
    side_effects: SideEffects | None = None
    """What may change on the phone. `{}` forbids every change."""
    starts_satisfied: bool = False
    """The checks are meant to be true before the agent starts."""
    solution: tuple[TaskStep, ...] = ()
    """Steps that do the task. The `reference` agent plays them."""
    teardown: tuple[TaskStep, ...] = ()
    max_steps: pydantic.PositiveInt = 25
    """The most turns that the agent may take."""
    timeout_seconds: Seconds = 240
    notes: str = ""
    _template: Template | None = None
    _drawn: Values | None = None

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _fill_in_defaults(
        cls, data: Any, handler: pydantic.ModelWrapValidatorHandler[Self], info: pydantic.ValidationInfo
    ) -> Self:
        spelt = {keyword(key): value for key, value in data.items()} if isinstance(data, dict) else {}
        if not spelt.get("params") or len(spelt) < len(data):
            return handler(data)
        params = Params.model_validate({"params": spelt["params"]})
        try:
            template = Template.of(params, spelt)
            task = _instance(template, spelt, template.defaults, handler)
            if info.context:  # a file is being loaded, so report any draw that would break the task
                for drawn in params.extremes():
                    _instance(template, task._frame, drawn, lambda d: cls.model_validate(d, context=info.context), True)
                template.try_divisions()
        except ParamError as error:
            raise refusal([(error.location, str(error))]) from None
        return task

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _refuse_empty_rules(cls, data: Any, handler: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(data, dict) and any(keyword(k) == "side_effects" and v is None for k, v in data.items()):
            raise ValueError('"side_effects" is empty; write "side_effects: {}" to forbid every change, or remove it')
        return handler(data)

    @pydantic.field_validator("setup", "teardown", "solution")
    @classmethod
    def _fit_their_place(cls, steps: tuple[TaskStep, ...], info: pydantic.ValidationInfo) -> tuple[TaskStep, ...]:
        solving = info.field_name == "solution"
        for step in steps:
            if solving and step.action in (Action.TERMINATE, Action.CLEAN_ALARMS):
                raise ValueError(f'an agent has no tool for "{step.action}", so a solution cannot use it')
            if step.action is Action.ANSWER and not (solving and step is steps[-1]):
                raise ValueError('"answer" can only be the last step of a solution')
        return steps

    @cached_property
    def run_hash(self) -> str:
        """Differs when the phone or the agent would do something else, which makes another version of the task."""
        return self._hash("instruction", "fixtures", "setup", "max_steps", "timeout_seconds")

    @cached_property
    def check_hash(self) -> str:
        """Differs when the same evidence could get another grade."""
        return self._hash("checks", "side_effects", "starts_satisfied")

    @property
    def apps(self) -> tuple[str, ...]:
        """The apps that a phone must have."""
        return tuple(dict.fromkeys(filter(None, (self.app, *self.requires.apps))))

    @property
    def template(self) -> Template | None:
        """None for a task without `params`."""
        return self._template

    @property
    def drawn(self) -> str:
        """The values that this task is filled with, in the form of the column `params`."""
        return _dumps(self._drawn or {})

    def draw(self, seed: int, trial: int) -> str:
        """The values for one trial, as JSON. They are the same for every agent. Raises `ParamError`."""
        return _dumps(self._template.params.draw(f"{seed}|{self.id}|{trial}") if self._template else {})

    def bind(self, drawn: str, context: dict[str, Any] | None = None) -> "Task":
        """The task filled with these values. A missing value takes its default. Raises `ParamError`."""
        if not (template := self._template):
            return self
        if context or not (instance := self._instances.get(drawn)):
            try:
                values = template.defaults | {name: from_json(value) for name, value in orjson.loads(drawn).items()}
            except (ValueError, AttributeError):
                raise ParamError(("params",), f"the stored values cannot be read: {drawn[:200]}") from None
            values = {name: values[name] for name in template.defaults}
            try:
                instance = _instance(
                    template, self._frame, values, lambda d: Task.model_validate(d, context=context), True
                )
            except pydantic.ValidationError as error:
                raise ParamError(error.errors()[0]["loc"], error.errors()[0]["msg"]) from None
            if len(self._instances) >= _INSTANCES_KEPT:
                self._instances.clear()
            self._instances[drawn] = instance
        return instance

    def without_params(self) -> "Task":
        """This instance as a task of its own, as if its values had been typed into the file."""
        return Task.model_validate(self.model_dump(mode="json", exclude={"params"}, exclude_defaults=True))

    def generalise(self, text: str) -> str:
        """A text about this instance, with placeholders in the place of its values."""
        return self._template.generalise(text, self._drawn or {}) if self._template else text

    def to_json(self) -> str:
        if not self._template:
            return self.model_dump_json(exclude_defaults=True)
        return orjson.dumps(self.model_dump(mode="json", exclude_defaults=True) | self._template.written).decode()

    @cached_property
    def _instances(self) -> dict[str, "Task"]:
        return {}

    @cached_property
    def _frame(self) -> dict[str, Any]:
        """The keys that are the same in every draw."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"params"})

    def _hash(self, *fields: str) -> str:
        # Without defaults, so that a key added to the format later changes no hash.
        exclude: Any = {"checks": {"__all__": {"note"}}}
        data = self.model_dump(mode="json", include=set(fields), exclude=exclude, exclude_defaults=True)
        if template := self._template:
            data |= {key: template.written[key] for key in fields if key in template.written}
            if "checks" in fields:
                data["checks"] = without_notes(data["checks"])
            # A value that is worked out for the checks alone can be corrected like any other part of them.
            used = template.uses(fields) | template.params.behind(
                {n for n, param in self.params.items() if param.drawn}
            )
            data["params"] = {n: self.params[n].model_dump(exclude={"default"}, exclude_defaults=True) for n in used}
        return digest(data)


def _instance(
    template: Template, rest: dict[str, Any], drawn: Values, validate: Callable[[Any], T], name_values: bool = False
) -> T:
    filled, origins = template.fill(drawn)
    try:
        task = validate({key: value for key, value in rest.items() if key != "params"} | filled)
    except pydantic.ValidationError as error:
        ending = template.params.when(drawn) if name_values else ""
        problems = []
        for item in error.errors():
            place = item["loc"]
            if place[:2] in origins:
                place = (place[0], origins[place[:2]], *place[2:])
            problems.append((place, item["msg"].removeprefix("Value error, ") + ending))
        raise refusal(problems) from None
    task = task.model_copy(update={"params": template.params.params})
    task._template, task._drawn = template, drawn
    return task


def _dumps(values: Values) -> str:
    return orjson.dumps(to_json(values)).decode()
