"""The shapes of WebDriverAgent's replies, as far as the driver reads them."""

from contextlib import suppress
from functools import cache
from typing import Annotated, Any

import orjson
from pydantic import AliasPath, BaseModel, Field, FiniteFloat, TypeAdapter

_TALLEST_WITH_A_HOME_BUTTON = 736

Text = Annotated[str, Field(min_length=1)]


class Created(BaseModel):
    id: Text = Field(alias="sessionId")


class Status(BaseModel):
    ios_version: str = Field(validation_alias=AliasPath("os", "version"))
    wda_version: str = Field("", validation_alias=AliasPath("build", "version"))


class About(BaseModel):
    uuid: str
    name: str = ""
    locale: str = Field(alias="currentLocale")
    time_zone: str = Field(alias="timeZone")
    simulated: bool = Field(alias="isSimulator")
    thermal_state: int = Field(0, alias="thermalState", ge=0)


class ScreenFacts(BaseModel):
    scale: FiniteFloat = Field(gt=0)
    height: FiniteFloat = Field(0, validation_alias=AliasPath("screenSize", "height"))
    status_bar_height: FiniteFloat = Field(validation_alias=AliasPath("statusBarSize", "height"))
    built_in_name: str = Field("", alias="builtInPhone")
    """Only our own simulator sends it, so that it is known for what it is behind Appium too."""

    @property
    def usual_status_bar_height(self) -> float:
        """The phone reports 0 while SpringBoard shows no status bar."""
        return self.status_bar_height or (20 if 0 < self.height <= _TALLEST_WITH_A_HOME_BUTTON else 54)


class Power(BaseModel):
    level: FiniteFloat
    state: int


class Found(BaseModel):
    handle: str = Field(alias="ELEMENT", pattern=r"^[\w.-]+$")


class ElementRect(BaseModel):
    """An infinite side arrives as null."""

    x: float | None
    y: float | None
    width: float | None
    height: float | None

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x or 0) + (self.width or 0) / 2, (self.y or 0) + (self.height or 0) / 2


def is_from_appium(status: bytes) -> bool:
    """For a reply to `/status`. A server that wants a path prefix sends an error, which has a key of Appium's own."""
    with suppress(ValueError):
        match orjson.loads(status):
            case {"value": {"error": "unknown command", "stacktrace": _}}:
                return True
            case {"value": {"message": str(message)}}:
                return message.endswith("ready to accept new connections")
    return False


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
