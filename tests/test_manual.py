import json
import re
import shlex
from pathlib import Path

from tests.commands import output, result
from trailpen.analysis.trail.definitions import FEATURES, VISIT_FEATURES
from trailpen.app.cli.commands import app

ROOT = Path(__file__).parents[1]
COMMAND_LINE = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")


def example(language, page=COMMAND_LINE):
    return re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_example_commands_give_a_reviewed_and_a_stopwatch_block(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    *_, results, verified = (
        json.loads(output(*shlex.split(line)[1:])) for line in example("sh").splitlines()
    )
    first, second = results["blocks"]
    assert (first["reviewed"], second["completion_s"], verified["ok"]) == (True, 161, True)
    exec(example("python"), {})
    assert "Part B: 161.0 s; 1 error" in capsys.readouterr().out


def test_the_example_files_are_read(tmp_path):
    (trace := tmp_path / "trace.csv").write_text(example("csv"))
    (sheet := tmp_path / "sheet.json").write_text(example("json"))
    assert result("score", trace, "--sheet", sheet)["targets_reached"] == 0


def test_the_statistics_example_finds_the_decline_that_it_plants():
    page, names = (ROOT / "docs" / "statistics-methods.md").read_text(encoding="utf-8"), {}
    exec(example("python", page), names)
    assert names["result"].hierarchical.overall.effect.p < 0.001


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w ]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_command_and_feature_is_in_the_manual():
    commands = [
        command.name or command.callback.__name__.replace("_", "-") for command in app.registered_commands
    ]
    methods = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8")
    assert [name for name in commands if f"`{name}`" not in COMMAND_LINE] == []
    rows = [
        f"| `{name}` | {feature.heading} | {feature.worse} | {feature.meaning} |"
        for name, feature in (FEATURES | VISIT_FEATURES).items()
    ]
    assert "\n".join(rows) in methods, "\n".join(["The manual's table should read:", *rows])
