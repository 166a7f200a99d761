import numpy as np
import pytest
from audio.media import Gain, copy, encoded, make, packets_of, pictures, snr_db, sweep, wav_bytes

from unhiss.audio import Reader, read, resample, rewrite
from unhiss.errors import FileError, SettingError

DESKTOP, MICROPHONE = sweep(1, 48_000, 2), sweep(1.5, 16_000)[::-1].copy()


@pytest.fixture(params=["mkv", "mov", "avi"])
def screen(tmp_path, request):
    def microphone(container):
        return encoded(container.add_stream("pcm_s16le", 16_000, layout="mono"), MICROPHONE)

    path = tmp_path / f"a.{request.param}"
    return make(path, "pcm_s16le", DESKTOP, 48_000, first=pictures, extras=microphone)


def test_reading_a_track_or_all(screen):
    assert snr_db(DESKTOP, read(screen)[0]) > 80
    assert snr_db(MICROPHONE, read(screen, track=2)[0]) > 80
    both, rate = read(screen, track="all")
    assert snr_db(resample(MICROPHONE, 16_000, rate), both[:, 2]) > 70
    assert snr_db(DESKTOP, both[: len(DESKTOP), :2]) > 80 and not both[len(DESKTOP) :, :2].any()


def test_a_note_says_which_was_taken_unless_it_was_asked_for(screen):
    assert "track 1 of 2; choose with --track" in copy(screen, screen.with_stem("b")).notes[0]
    assert copy(screen, screen.with_stem("c"), track=1).notes == ()
    with Reader(screen) as reader:
        assert reader.tracks == 2


@pytest.mark.parametrize(("track", "gains"), [(1, (0.5, 1)), (2, (1, 0.5)), ("all", (0.5, 0.25))])
def test_only_the_chosen_tracks_are_filtered(screen, track, gains):
    coming = iter([0.5, 0.25])
    path = screen.with_stem("b")
    rewrite(screen, path, lambda *form: Gain(*form, next(coming)), track=track)
    assert snr_db(gains[0] * DESKTOP, read(path, track=1)[0]) > 60
    assert snr_db(gains[1] * MICROPHONE, read(path, track=2)[0]) > 60
    assert packets_of(path, video=0) == packets_of(screen, video=0)


def test_all_tracks_become_channels_where_only_one_fits(screen):
    written = copy(screen, screen.with_name("b.flac"), track="all")
    np.testing.assert_allclose(read(written.path)[0], read(screen, track="all")[0], atol=2**-15)
    assert any("channels" in note for note in written.notes)


def test_a_track_that_is_not_there(screen):
    with pytest.raises(FileError, match="no sound track 3, only 2; choose from 1 to 2"):
        read(screen, track=3)
    with pytest.raises(FileError, match="no sound track 2, only 1"):
        read(wav_bytes(bytes(100)), track=2)


@pytest.mark.parametrize("track", [0, -1, 1.5, True, "2", "every"])
def test_what_is_no_track(track):
    with pytest.raises(SettingError, match="number from 1"):
        read(wav_bytes(bytes(100)), track=track)
