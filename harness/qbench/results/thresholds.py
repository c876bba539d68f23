"""A suite's `[gate]` table."""

from pydantic import BaseModel, ConfigDict, Field


class Gate(BaseModel):
    """The smallest changes that `qbench compare` calls a regression."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    quality: float = Field(0.01, ge=0)
    cost: float = Field(0.1, ge=0)
    time: float = Field(0.25, ge=0)
