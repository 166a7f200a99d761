"""`unhiss enhance`."""

import os
import sys
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from unhiss.audio.formats import MEDIA_EXTENSIONS, RawPcm
from unhiss.batch.enhancing import Enhancement, tidying
from unhiss.batch.inputs import FileJob, Inputs
from unhiss.batch.mirror import Mirror, beside
from unhiss.batch.tables import would_be_rewritten
from unhiss.batch.workers import Workers
from unhiss.cli import options, reporting
from unhiss.cli.console import binary_pipe, printable, progress_bar, say
from unhiss.cli.corpus import Run
from unhiss.enhancement.cleaning import Cleaning
from unhiss.enhancement.options import Options
from unhiss.errors import FileError, SettingError
from unhiss.paths import Sources, entry, make_folder, os_errors, real

PIPE = "-"
_SNRS = ("snr_before_db", "snr_after_db")
_COLUMNS = ("path", "output", "outcome", *_SNRS, "notes", "error")


def enhance(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT...", help="Audio or video files, folders, or - for a pipe."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE|FOLDER|-",
            help="By default, NAME.clean.EXT beside each input.",
        ),
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="See unhiss methods.")] = "auto",
    max_reduction: Annotated[
        float | None, typer.Option(metavar="DB", help="Lower the noise by no more than this.")
    ] = None,
    noise: Annotated[
        str | None,
        typer.Option(metavar="FILE|START-STOP", help="A stretch of noise alone, if you have one."),
    ] = None,
    dereverb: Annotated[
        bool | None,
        typer.Option(
            "--dereverb/--no-dereverb",
            help="Take out the room's echo, or keep it. By default it goes, if the method can.",
        ),
    ] = None,
    link: Annotated[
        bool, typer.Option("--link", help="Give all channels one treatment, not each its own.")
    ] = False,
    dehum: Annotated[
        bool, typer.Option("--dehum/--no-dehum", help="Subtract mains hum, where there is some.")
    ] = True,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="START-STOP", help="A stretch not to denoise. Give it for each."),
    ] = None,
    declip: Annotated[
        bool, typer.Option("--declip", help="Rebuild the peaks that a recorder cut off.")
    ] = False,
    level: Annotated[
        bool, typer.Option("--level", help="Even out loud and quiet talkers.")
    ] = False,
    loudness: Annotated[
        float | None, typer.Option(metavar="LUFS", help="Bring it to this loudness, such as -16.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Network weights of your own.")
    ] = None,
    changes: options.Changes = None,
    track: options.Track = None,
    report: reporting.Option = None,
    overwrite: options.Overwrite = False,
    list_file: options.ListFile = None,
    as_json: options.Json = False,
    csv: options.Csv = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    rate: Annotated[int | None, typer.Option(metavar="HZ", help="Of raw PCM.")] = None,
    channels: Annotated[int | None, typer.Option(metavar="N", help="Of raw PCM.")] = None,
    sample_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of raw PCM. By default, s16le.")
    ] = None,
) -> None:
    """Take the noise out of speech."""
    paths, workers = options.paths_from(inputs, list_file), Workers(jobs, scheduler)
    settings = Options(
        method=options.method_with(method, changes, model),
        max_reduction_db=max_reduction,
        noise=options.noise_from(noise),
        dereverb=dereverb,
        link=link,
        dehum=dehum,
        keep=tuple(options.stretch_from(text, "--keep takes") for text in keep or ()),
        declip=declip,
        level=level,
        loudness=loudness,
    )
    taken = options.track_from(track)
    raw = _raw_from(rate, channels, sample_format)
    facts = reporting.facts(method, changes, settings, taken)
    page = partial(reporting.page, report, overwrite, facts)
    is_one_file = len(paths) == 1 and not list_file and not os.path.isdir(paths[0])  # noqa: PTH112
    is_stream = bool(raw) or PIPE in (*paths, output)
    is_corpus = not is_one_file or bool(as_json or csv or scheduler)
    if is_corpus and is_stream:
        raise SettingError("a pipe or raw PCM takes one input, and no --json, --csv or --scheduler")
    # Only a receipt can tell a later run that a file was cleaned in place.
    if is_corpus or (overwrite and not is_stream and _is_in_place(paths[0], output)):
        # Where files already fill the cores, a second thread speeds up the last, long ones.
        threads = 1 if scheduler else jobs if is_one_file else 1 if jobs else 2
        enhancement = Enhancement(settings, taken, overwrite, threads)
        _enhance_many(paths, output, is_one_file, enhancement, workers, csv, as_json, page)
        return

    source = binary_pipe(sys.stdin, "input") if paths[0] == PIPE else Path(paths[0])
    to_pipe = (output or paths[0]) == PIPE
    target = binary_pipe(sys.stdout, "output") if to_pipe else _target(paths[0], output)
    cleaning = Cleaning(source, settings, taken, jobs, raw)
    if paths[0] == PIPE and settings.sets_level:
        say("The level depends on the whole recording, so nothing is written until the pipe ends.")
    name = source.name if isinstance(source, Path) else "Piped audio"
    with (
        page([source]) as shown,
        reporting.watching(shown, cleaning, name),
        progress_bar(Path(paths[0]).name) as progress,
    ):
        written = cleaning.write(target, overwrite=overwrite, progress=progress)
    for sentence in written.notes + written.warnings:
        say(sentence)
    if cleaning.losses:
        say("To spare a jingle or a song, give its times to --keep.")
    if written.path:
        print(printable(written.path))


def _enhance_many(
    paths: list[str],
    output: str | None,
    is_one_file: bool,
    enhancement: Enhancement,
    workers: Workers,
    csv: Path | None,
    as_json: bool,
    page: Callable[[Sources], reporting.Page],
) -> None:
    from unhiss.audio import output_path

    inputs = Inputs(paths)
    source = Path(paths[0])
    jobs: Iterable[FileJob]
    if is_one_file and entry(target := _target(paths[0], output)) != entry(source):
        mirror, jobs = None, [FileJob(source, output_path(source, target))]
    else:
        folder = target.parent if is_one_file else _folder(output) if output else None
        mirror = jobs = Mirror(inputs, folder)

    def is_own_csv() -> bool:
        pairs = ((job.path, job.partner) for job in copy(jobs))  # a pass resets the counts
        return csv is not None and would_be_rewritten(csv, _COLUMNS, pairs)

    with (
        page(job.path for job in jobs) as shown,
        Run(_COLUMNS, csv, as_json, enhancement.overwrite, is_own_csv) as run,
    ):
        corpus = reporting.for_corpus(shown, run, inputs, copy(jobs), enhancement)
        if is_one_file and not workers.scheduler:
            outcomes = run.here(source.name, enhancement, jobs)
        else:
            outcomes = run.map("Enhancing", enhancement, jobs, workers)
        for job, outcome in tidying(outcomes):
            for note in outcome.notes:
                run.remark(note)
            for loss in () if outcome.was_skipped else outcome.losses:
                say(f"{job.path}: {loss}")
            if corpus:
                name, snr_db = inputs.relative(job.path).as_posix(), next(iter(outcome.snrs), None)
                corpus.add(name, outcome.losses, snr_db, outcome.sound)
            word = "skipped" if outcome.was_skipped else "enhanced"
            row: dict[str, object] = {
                "path": job.path,
                "output": job.partner,
                "outcome": word,
                "notes": " ".join(outcome.notes + outcome.losses),
            }
            row.update(zip(_SNRS, outcome.snrs, strict=False))
            run.add(word, row)
            if is_one_file and not as_json:
                print(printable(job.partner))
        if corpus:
            corpus.finish(enhancement.cleaning_of, enhancement.passages)
    for path, original in mirror.presumed.items() if mirror else ():
        say(f"{path}: skipped as a result of {original.name}; name it alone to clean it.")
    run.finish(inputs.others, mirror.ignored if mirror else {})


def _is_in_place(source: str, output: str | None) -> bool:
    return entry(_target(source, output)) in (entry(source), real(source))


def _target(source: str, output: str | None) -> Path:
    if not output:
        return beside(Path(source))
    # Where neither has an extension, the output is a file like its input.
    lacks_extension = not Path(output).suffix and Path(source).suffix.lower() in MEDIA_EXTENSIONS
    means_folder = lacks_extension or output.endswith(("/", os.sep))
    if not means_folder and not os.path.isdir(output):  # noqa: PTH112
        return Path(output)
    if source == PIPE:
        raise FileError(f"{output}: is a folder; name a file for the pipe's sound")
    return _folder(output) / Path(source).name


def _folder(output: str) -> Path:
    folder = Path(output)
    with os_errors(folder, "written"):
        if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in MEDIA_EXTENSIONS):
            raise FileError(f"{folder}: names a file; give a folder for the outputs")
    make_folder(folder)
    return folder


def _raw_from(rate: int | None, channels: int | None, sample_format: str | None) -> RawPcm | None:
    if rate is None and channels is None and sample_format is None:
        return None
    if rate is None or channels is None:
        raise SettingError("raw PCM needs both --rate and --channels")
    return RawPcm(rate, channels, sample_format or "s16le")
