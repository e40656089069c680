"""A client for the Spoor daemon. Requests and responses are dictionaries, whose types are in spoor.models."""

from spoor.client import Client
from spoor.connection import SpoorError
from spoor.session import JudgeFunction, Session

__all__ = ["Client", "JudgeFunction", "Session", "SpoorError"]
