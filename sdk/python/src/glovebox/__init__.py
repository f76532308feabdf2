"""The client of Glovebox, a self-hosted gateway for browser agents."""

from . import events, fields
from .client import AsyncGlovebox
from .errors import GatewayError, TurnError
from .models import Approval, Batch, File, Question, Run, Session, ToolResult
from .sync import Glovebox

__all__ = [
    "Approval",
    "AsyncGlovebox",
    "Batch",
    "File",
    "GatewayError",
    "Glovebox",
    "Question",
    "Run",
    "Session",
    "ToolResult",
    "TurnError",
    "events",
    "fields",
]
