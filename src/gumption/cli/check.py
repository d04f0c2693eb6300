"""`gumption check`: errors, warnings and doubtful rules in brain files."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import click

import gumption
from gumption.cli.common import brain_path, reading_options
from gumption.support.errors import describe
from gumption.support.words import counted

if TYPE_CHECKING:
    from gumption.analysis import Finding

_MAX_SHOWN_PER_KIND = 20


@dataclass
class _Report:
    file: str
    error: gumption.BrainError | None = None
    warnings: list[gumption.BrainWarning] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--strict", is_flag=True, help="Fail on warnings and findings too.")
@click.option("--json", "as_json", is_flag=True, help="Print data instead of text.")
@reading_options
def command(files: tuple[str, ...], strict: bool, as_json: bool, **reading: str | None) -> None:
    """Look for mistakes, gaps, dead rules and unused names.

    It exits with 1 if a file does not load.

    \b
      gumption check example:thrust
    """
    reports = []
    for file in files:
        reports.append(_check_file(file, reading))
        if not as_json:
            _print(reports[-1])
    if as_json:
        import json

        click.echo(json.dumps(list(map(_as_data, reports)), indent=2))
    if any(r.error or (strict and (r.warnings or r.findings)) for r in reports):
        raise click.exceptions.Exit(1)


def _check_file(file: str, reading: dict[str, str | None]) -> _Report:
    from gumption.analysis import check

    report = _Report(file)
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            report.findings = check(gumption.load(brain_path(file), **reading))
        except gumption.BrainError as error:
            report.error = error
        except OSError as error:
            report.error = gumption.BrainError(describe(error))
    raised = {str(record.message): record.message for record in caught or ()}
    report.warnings = [w for w in raised.values() if isinstance(w, gumption.BrainWarning)]
    return report


def _print(report: _Report) -> None:
    for warning in report.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if report.error:
        click.echo(f"Error: {report.error}", err=True)
        return
    kinds: Counter[str] = Counter()
    for found in report.findings:
        kinds[found.kind] += 1
        if kinds[found.kind] <= _MAX_SHOWN_PER_KIND:
            click.echo(found)
    for kind, count in kinds.items():
        if count > _MAX_SHOWN_PER_KIND:
            click.echo(
                f"... and {count - _MAX_SHOWN_PER_KIND:,} more '{kind}'; --json lists them all"
            )
    counts = {"warning": len(report.warnings), "finding": len(report.findings)}
    doubts = [counted(n, noun) for noun, n in counts.items() if n]
    click.echo(f"{report.file}: " + (f"loads, with {' and '.join(doubts)}" if doubts else "ok"))


def _as_data(report: _Report) -> dict[str, Any]:
    return {
        "file": report.file,
        "error": _located(report.error) if report.error else None,
        "warnings": list(map(_located, report.warnings)),
        "findings": list(map(asdict, report.findings)),
    }


def _located(problem: gumption.BrainError | gumption.BrainWarning) -> dict[str, Any]:
    place = {"path": problem.path, "line": problem.line, "column": problem.column}
    return {"message": problem.cause, **place, "fix": problem.fix}
