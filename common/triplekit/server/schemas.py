"""The bodies of requests and replies, as OpenAPI describes them."""

from pydantic import BaseModel, ConfigDict, Field

from triplekit.records import Entity, Triple


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(fail_fast=True, examples=[["Ann lives in Rome."]])


class Record(BaseModel):
    """Offsets count Unicode code points, and an end is exclusive."""

    text: str
    entities: list[Entity] = Field(
        [], description="Every mention that was found, in a triple or not. Absent if there is none."
    )
    triples: list[Triple]
    incomplete: bool = Field(
        False, description="Present if a limit of the decoder left out the weakest candidates."
    )


class Records(BaseModel):
    records: list[Record]


class Relations(BaseModel):
    relations: list[str]


class Health(BaseModel):
    status: str


class Problem(BaseModel):
    detail: str
