"""Public corpora as their publishers lay them out, and the demonstrations that need none."""

import itertools
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import signals
from scipy.io import savemat

import unhiss
from unhiss import UnhissError
from unhiss.batch.workers import Workers
from unhiss.studies import load_study, run_study
from unhiss.studies.demonstration import demonstration_data
from unhiss.studies.study_file import BUILT_IN, study_from

pytest.importorskip("pesq")

SPHERE = """NIST_1A
   1024
database_id -s5 TIMIT
channel_count -i 1
sample_count -i {}
sample_rate -i 16000
sample_n_bytes -i 2
sample_byte_format -s2 01
sample_sig_bits -i 16
end_head
"""


def lay_out(folder, names):
    """Files that are found but never read."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return folder


def timit(talkers):
    sentences = ["SA1", "SA2", *(f"SI{n}" for n in range(3)), *(f"SX{n}" for n in range(5))]
    files = itertools.product(talkers, sentences, ["WAV", "PHN"])
    return [f"TIMIT/TEST/DR1/{talker}/{sentence}.{kind}" for talker, sentence, kind in files]


def test_timit_gives_ten_women_and_ten_men_and_noisex_its_three_noises(tmp_path):
    talkers = [f"{'FMMM'[n % 4]}AB{chr(65 + n // 10)}{n % 10}" for n in range(48)]
    lay_out(tmp_path, [*timit(talkers), *(f"n/{n}.mat" for n in ("white", "volvo", "f16"))])
    lay_out(tmp_path, ["n/babble.wav", "n/babble.mat", "traffic/car.wav"])
    study = load_study("parchami2015")
    mixtures = study.mixtures(tmp_path)
    files = {one.speech for one in mixtures}
    assert Counter(file.parent.name[0] for file in files) == {"F": 10, "M": 10}
    assert len({file.parent for file in files}) == 20
    assert not any(file.name.startswith("SA") for file in files)
    noises = {one.noise: one.source.name for one in mixtures}
    assert noises == {"white": "white.mat", "babble": "babble.wav", "car": "volvo.mat"}
    assert study.notices(tmp_path) == ["Recordings: 20 from TIMIT."]

    talkers = load_study("blind-snr").jobs(tmp_path)[0].protocol.talkers
    assert [len(files) for _, files in talkers] == [10] * 48
    assert "48 talkers from TIMIT, not 90" in load_study("blind-snr").notices(tmp_path)[0]


def test_sphere_and_matlab_files_are_read(tmp_path):
    speech = np.int16(20_000 * signals.speech(1))
    (path := tmp_path / "fcjf0/sa1.wav").parent.mkdir()
    path.write_bytes(SPHERE.format(len(speech)).encode().ljust(1024) + speech.tobytes())
    tone = np.int16(9000 * np.sin(2 * np.pi * 1000 / 19_980 * np.arange(40_000)))
    savemat(tmp_path / "volvo.mat", {"volvo": tone[:, None]})
    study = load_study("parchami2015")
    clean, noisy, rate = study.mixtures(tmp_path)[0].load()
    assert rate == 16_000 and np.array_equal(clean * 32768, speech)
    assert np.abs(np.fft.rfft(noisy - clean)).argmax() == 1000
    assert "only 1 of 20" in study.notices(tmp_path)[1]
    assert "5 of 15 mixtures: car" in study.notices(tmp_path)[2]

    (tmp_path / "volvo.mat").write_text("<html>Not found</html>")
    with pytest.raises(UnhissError, match=r"volvo\.mat: is not a NOISEX-92 file"):
        study.mixtures(tmp_path)[0].load()


def test_a_librispeech_talker_is_one_in_every_chapter(tmp_path):
    sexes = dict(enumerate("MMMMMFFM", 11))
    files = itertools.product(sexes, (7, 8), ("0000.flac", "0001.flac", "trans.txt"))
    lay_out(tmp_path, [f"LibriSpeech/dev-clean/{t}/{c}/{t}-{c}-{end}" for t, c, end in files])
    table = "".join(f"{talker}   | {sex} | dev-clean | 8.0 | A\n" for talker, sex in sexes.items())
    lay_out(tmp_path, ["white.wav"])
    (tmp_path / "LibriSpeech/SPEAKERS.TXT").write_text(f";ID  |SEX| SUBSET\n{table}")
    mixtures = study_from({"base": "parchami2015", "clips": 4}).mixtures(tmp_path)
    talkers = {int(one.speech.parents[1].name) for one in mixtures}
    assert sorted(sexes[talker] for talker in talkers) == list("FFMM")
    for speech in ("corpus:librispeech", "LibriSpeech"):
        study = study_from({"base": "multistage2021", "speech": speech})
        pairs = {job.scene.speech for job in study.jobs(tmp_path)}
        assert all(first.parents[1] != second.parents[1] for first, second in pairs)


def test_a_part_of_noizeus_anywhere_below_the_folder(tmp_path):
    noisy = ["5dB/sp01_street_sn5", "5dB/sp02_street_sn5", "x/0dB/sp01_airport_sn0"]
    names = ["a/clean/sp01", "a/clean/sp02", "a/clean/sp03", "5dB/sp09_street_sn5", *noisy]
    lay_out(tmp_path, [f"{name}.wav" for name in names])
    study = load_study("trawicki2014")
    assert {one.source for one in study.mixtures(tmp_path)} == {
        tmp_path / f"{name}.wav" for name in noisy
    }
    assert len(study.jobs(tmp_path)) == 3 * len(study.variants)
    assert "3 of 48 mixtures" in study.notices(tmp_path)[0]

    (tmp_path / "copy").mkdir()
    shutil.copy(tmp_path / "5dB/sp01_street_sn5.wav", tmp_path / "copy")
    assert len(study.mixtures(tmp_path)) == 3
    lay_out(tmp_path, ["enhanced/sp01_street_sn5.wav"])
    with pytest.raises(UnhissError, match="both sp01_street_sn5 of NOIZEUS, but differ"):
        study.jobs(tmp_path)


def test_voicebank_is_its_test_set(tmp_path):
    folders = ["clean_testset_wav", "noisy_testset_wav", "clean_trainset_28spk_wav"]
    for folder in folders:
        (tmp_path / folder).mkdir()
        unhiss.write(tmp_path / folder / "p232_001.wav", signals.white(4800), 48_000)
    corpus = {"speech": "corpus:voicebank", "noisy": "corpus:voicebank", "rate": 16_000}
    (mixture,) = study_from({**corpus, "measures": "snr", "methods": ["we"]}).mixtures(tmp_path)
    assert [mixture.speech.parent.name, mixture.source.parent.name] == folders[:2]
    assert [np.size(part) for part in mixture.load()] == [1600, 1600, 1]


def test_the_layout_of_the_benchmarks_is_still_found(tmp_path):
    talkers = [f"eval/talkers/{name}.flac" for name in ("a-1", "a-2", "b-1")]
    sets = ["voicebank/{}/p232_001", "voicebank48/{}/p232_001", "dns/{}/fileid_0"]
    sides = [f"eval/{one.format(side)}.flac" for one in sets for side in ("clean", "noisy")]
    others = ["noisex/car", "noizeus/clean/sp01", "noizeus/noisy/sp01_car_sn0"]
    lay_out(tmp_path, [*talkers, *sides, *(f"eval/{name}.flac" for name in others)])
    lay_out(tmp_path, ["train/speech/librispeech/19.opus"])
    study = study_from({"base": "parchami2015", "clips": 3})
    assert {one.clip for one in study.mixtures(tmp_path)} == {"a-2", "b-1", "19"}
    assert len(study.mixtures(tmp_path / "eval")) == 3 * 5
    assert len(load_study("trawicki2014").mixtures(tmp_path)) == 1
    recorded = [str(job) for job in load_study("blind-snr").jobs(tmp_path)[-3:]]
    assert recorded == ["VoiceBank+DEMAND", "NOIZEUS", "eval/dns"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, r"speech: .* NOIZEUS \(as sp01\.wav"),
        ({"speech": "corpus:timmit"}, "did you mean 'timit'"),
        ({"speech": "talk.wav"}, r"noisy: .* NOIZEUS"),
    ],
)
def test_what_is_missing_is_named(tmp_path, change, message):
    with pytest.raises(UnhissError, match=message):
        study_from({"base": "trawicki2014", **change}).jobs(lay_out(tmp_path, ["talk.wav"]))


def test_every_built_in_study_has_a_demonstration():
    with demonstration_data() as data:
        for name in BUILT_IN:
            study = load_study(name)
            assert replace(study, **study.demonstration).jobs(data)


def test_a_demonstration_says_so_and_resumes(tmp_path):
    study, done = study_from({"base": "blind-snr", "snrs": [0, 9]}), []
    for _ in range(2):
        run_study(study, None, tmp_path, workers=Workers(1), progress=lambda n, _: done.append(n))
    assert done == [0, 1, 2, 3]
    assert "This is a demonstration" in (tmp_path / "index.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "results.csv")["source"].nunique() == 3
