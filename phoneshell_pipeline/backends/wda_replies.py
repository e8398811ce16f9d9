"""The shapes of WebDriverAgent's replies, as far as the driver reads them."""

from functools import cache
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field, FiniteFloat, TypeAdapter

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


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
