"""Imports files that a test writes, through the command itself."""

import json
import re
import shlex

import pytest

from mayday.cli.main import main
from mayday.core.books_file import BooksFile
from mayday.worlds.recon.own.stored import stored


class Importer:
    def __init__(self, folder, capsys):
        self.folder, self._capsys, self.out = folder, capsys, folder / "books.jsonl"

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def command(self, *arguments):
        status = main([str(argument) for argument in arguments])
        return status, *self._capsys.readouterr()

    def _run(self, bank, options, files):
        named = [(f"--{name}", self.file(name, text)) for name, text in files.items()]
        given = [part for pair in named for part in pair]
        bank = self.file("bank", bank)
        return self.command("import", "--bank", bank, "--out", self.out, *given, *options)

    def __call__(self, bank, *options, **files):
        status, out, err = self._run(bank, (*options, "--json"), files)
        assert status == 0, err
        books = stored(BooksFile.at(self.out))
        rows = books.rows(range(books.head.lines + books.head.entries))
        self.lines, self.entries = rows[: books.head.lines], rows[books.head.lines :]
        return json.loads(out)

    def printed(self, bank, *options, **files):
        status, out, err = self._run(bank, options, files)
        assert status == 0, err
        return out

    def refusal(self, bank, *options, **files):
        self.out.unlink(missing_ok=True)
        status, _, err = self._run(bank, options, files)
        assert status == 2
        assert not [path for path in self.folder.iterdir() if "books" in path.name]
        return err

    def moved(self, bank, *options):
        """The amounts of the booked lines, in whole units of the currency."""
        self(bank, "--currency", "EUR", *options)
        return [row["amount_minor"] / 100 for row in self.lines if row["status"] == "booked"]

    def advised(self, bank, *options, **files):
        """Each option that a refusal names, as arguments."""
        refusal = self.refusal(bank, "--currency", "EUR", *options, **files)
        named = re.findall(r"--[a-z-]+ (?:'[^']+'|[^\s;,]+)", refusal)
        return [shlex.split(option) for option in named]

    def field(self, name, side="lines"):
        return [row[name] for row in getattr(self, side)]


@pytest.fixture
def imp(tmp_path, capsys):
    return Importer(tmp_path, capsys)
