import pytest

from event_files import lhe_text, read, written
from offaxis.errors import InputError
from offaxis.events.readers import reading
from offaxis.pipeline.conversions import require_file


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.lhe").open("wb") as file:
        file.truncate(201 * 10**9)
    with pytest.raises(InputError, match=r"huge\.lhe: over 200 GB"):
        require_file(tmp_path / "huge.lhe")
    (tmp_path / "huge.lhe").unlink()


def test_reading_stops_at_the_limit_on_events(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MOST_EVENTS", 4)
    with pytest.raises(InputError, match="over 4 events"):
        read(written(tmp_path / "five.lhe", lhe_text([1] * 5)))
