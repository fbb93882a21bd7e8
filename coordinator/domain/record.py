"""What every record is built on."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Tier = Literal["low", "medium", "high"]


class Record(BaseModel):
    # Schemas are built on first use, so that a short command pays only for those it needs.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
