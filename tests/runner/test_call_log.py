from contextlib import closing

from mayday.runner.call_log import CallLog


def test_reader_sees_every_line_as_the_file_grows_and_none_from_before_a_wipe(tmp_path):
    lines = [bytes([65 + n]) * (n * 9000 + 1) for n in range(12)]
    with (
        closing(CallLog.make(tmp_path / "s")) as reader,
        closing(CallLog(tmp_path / "s")) as writer,
    ):
        for count, line in enumerate(lines, 1):
            before = reader.used
            writer.write(line)
            assert (reader.lines(), reader.used > before) == (lines[:count], True)
        reader.wipe()
        assert reader.lines() == []
        writer.write(b"next run")
        assert reader.lines() == [b"next run"]
