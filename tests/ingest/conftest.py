import json
from pathlib import Path

import pytest

from tests.cli.conftest import mayday  # noqa: F401


@pytest.fixture
def ingest(mayday):  # noqa: F811
    """Writes the records as JSON Lines, and ingests them into `out`."""

    def command(records, *arguments):
        Path("log.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in records))
        return mayday("ingest", "log.jsonl", "--out", "out", "--json", *arguments)

    return command
