"""Contracts: what recorded runs say that an agent must, may and must not do."""

from mayday.contracts.check import check
from mayday.contracts.contract import Contract
from mayday.contracts.derive import derive

__all__ = ["Contract", "check", "derive"]
