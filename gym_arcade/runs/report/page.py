"""The report as one HTML page. It holds its own pictures, and has no scripts."""

import io
import tempfile
from base64 import b64encode
from html import escape
from pathlib import Path

from gym_arcade.errors import ArcadeError
from gym_arcade.runs.agent import load_agent
from gym_arcade.runs.clips import record
from gym_arcade.runs.folder import RunFolder, shipped_runs
from gym_arcade.runs.report.curves import CAPTION, FAINT, GRID, INK, WIDTH, curves_height, draw_curves, style_of
from gym_arcade.runs.report.groups import Group, Run
from gym_arcade.runs.report.picture import new_figure
from gym_arcade.runs.report.tables import Table, score_table, settings_table

CLIP_SECONDS, CLIP_FPS = 6, 15
HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>gym_arcade report</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: {INK}; background: #f3f5f9; max-width: 1120px; margin: auto;
  padding: 16px 20px 40px }}
section {{ background: white; border: 1px solid {GRID}; border-radius: 14px; padding: 8px 28px 24px; margin-top: 20px }}
h1 {{ margin-bottom: 0 }} h2, figcaption {{ overflow-wrap: anywhere }} h3 {{ margin: 28px 0 8px }}
p, th, small {{ color: {FAINT} }} p {{ margin: 4px 0; font-size: 14px }} img {{ max-width: 100% }}
.scroll {{ overflow-x: auto }} table {{ border-collapse: collapse; width: 100%; font-size: 14px;
  font-variant-numeric: tabular-nums }}
th, td {{ text-align: left; padding: 7px 14px 7px 0; border-bottom: 1px solid {GRID} }}
th {{ font-weight: 500; font-size: 13px }} td + td {{ white-space: nowrap }}
td:first-child {{ font-weight: 600; min-width: 11em }}
.clips {{ display: flex; flex-wrap: wrap; gap: 20px }} figure {{ margin: 0; display: table }}
figure img {{ border-radius: 10px; display: block; max-height: 360px; min-height: 240px; object-fit: contain;
  max-width: min(500px, 80vw) }}
figcaption {{ display: table-caption; caption-side: bottom; min-width: 200px; padding-top: 6px; line-height: 1.3 }}
i {{ display: inline-block; width: 10px; height: 10px; border-radius: 5px; margin-right: 8px }}
</style>
"""


def write_page(sections: dict[str, list[Group]], path: Path, trust: bool) -> None:
    count = sum(len(group.runs) for groups in sections.values() for group in groups)
    heading = f"<h1>Training report</h1><p>{count:,} run{'s' * (count > 1)}</p>"
    body = "\n".join(_section(title, groups, trust) for title, groups in sections.items())
    path.write_text(f"{HEAD}{heading}\n{body}\n</html>\n", encoding="utf-8")


def _section(title: str, groups: list[Group], trust: bool) -> str:
    svg = io.BytesIO()
    with new_figure(WIDTH, curves_height(groups)) as figure:
        draw_curves(figure, groups)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    marks = ['<i style="background: {color}"></i>'.format(**style_of(index)) for index in range(len(groups))]
    settings = settings_table(groups)
    clips = "".join(_clip(group, mark, trust) for group, mark in zip(groups, marks, strict=True))
    return f"""<section><h2>{escape(title)}</h2>
{_table(score_table(groups), marks)}
<p>A final score is the best agent's mean in unseen greedy episodes. Steps, time and solving are medians over seeds.</p>
<h3>Learning curves</h3>{_image(svg.getvalue(), "svg+xml", "Scores against steps and wall time")}<p>{CAPTION}</p>
{f"<h3>Settings that differ</h3>{_table(settings, [''] * (len(settings) - 1))}" if settings else ""}
<h3>The best agents</h3><div class="clips">{clips}</div></section>"""


def _table(table: Table, marks: list[str]) -> str:
    rows = ["".join(f"<th>{escape(cell)}</th>" for cell in table[0])]
    for mark, row in zip(marks, table[1:], strict=True):
        rows.append(f"<td>{mark}" + "</td><td>".join(map(escape, row)) + "</td>")
    return f'<div class="scroll"><table>{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'


def _image(content: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{b64encode(content).decode()}">'


def _clip(group: Group, mark: str, trust: bool) -> str:
    """An agent that cannot be played here costs the page only its clip."""
    image, note = "", "No clip: there is no agent file."
    try:
        if run := _best_run(group):
            with tempfile.TemporaryDirectory() as folder:
                agent = load_agent(run.folder.path, trust=trust).vouched()
                record(agent, file := Path(folder) / "clip.gif", CLIP_SECONDS, fps=CLIP_FPS)
                image, note = _image(file.read_bytes(), "gif", f"{group.label} playing"), f"seed {run.record.seed}"
    except ArcadeError as error:
        note = f"No clip: {error}"
    caption = f"{mark}<b>{escape(group.label)}</b><br><small>{escape(note)}</small>"
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def _best_run(group: Group) -> Run | None:
    """Published results have no agent files, but one of their agents may have shipped."""
    runs = [run for run in group.runs if run.folder.agent_file("best").exists()]
    if not runs and (shipped := shipped_runs().get(group.settings.name)):
        runs = [
            run
            for run in [Run.read(RunFolder(shipped))]
            if not run.record.effective_settings.differences(group.settings)
        ]
    return max(runs, key=lambda run: (1, run.score.mean) if run.score else (0, run.best_evaluation or 0), default=None)
