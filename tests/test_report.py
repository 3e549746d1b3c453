import csv
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from programs import browser, program
from scenes import read, save

import sanet
from sanet.evaluation.comparison import group_benchmarks
from sanet.evaluation.figures import draw_grid

METHODS = {"=1+1": 0, "a_b&c": 3, "<script>document.title='run'</script>": 8}
"""Each name, and how far its maps are off."""


@pytest.fixture(scope="module")
def scores(dataset, tmp_path_factory):
    files = []
    for method, shift in METHODS.items():
        folder = tmp_path_factory.mktemp("maps")
        for path in (dataset / "masks").iterdir():
            save(folder / path.name, cv2.blur(np.roll(read(path), shift), (3, 3)))
        files.append(sanet.evaluate_maps(folder, sanet.open_dataset(dataset), method=method))
    return files


@pytest.fixture(scope="module")
def report(scores, tmp_path_factory):
    return sanet.report(scores, tmp_path_factory.mktemp("report")).parent


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def test_tables_hold_the_scores_with_the_best_in_bold(report, scores):
    keys = "adaptive_f", "s", "adaptive_e", "mae"
    table = rows(report / "table.csv")
    assert [row[0] for row in table] == ["'=1+1", *list(METHODS)[1:]]
    assert [row[1:] for row in table] == [[f"{s.scores[k]:.3f}" for k in keys] for s in scores]
    markdown = (report / "table.md").read_text()
    assert [line.count("**") for line in markdown.splitlines() if "|" in line] == [0, 0, 8, 0, 0]
    assert r"a\_b\&c" in markdown
    assert "Convention: Python" in markdown


def test_intervals_and_paired_differences(report, scores):
    values = np.array([[row.s for row in method.scenes] for method in scores])
    for name, sample in (("intervals", values[0]), ("differences", values[0] - values[1])):
        mean, low, high = map(float, rows(report / f"{name}.csv")[0][5:8])
        assert low < mean == pytest.approx(sample.mean(), abs=1e-4)
        assert high - low == pytest.approx(2 * 1.96 * sample.std() / 10**0.5, rel=0.15, abs=1e-4)


def test_figures_are_written(report):
    for name in ("curves", "grid-1-shapes"):
        assert (report / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert read(report / f"{name}.png").std() > 10


def test_latex_compiles(report, tmp_path):
    shutil.copy(report / "table.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{table}\end{document}"
    )
    latex = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(latex, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert r"a\_b\&c & " in (report / "table.tex").read_text()


def test_page_sorts_and_stands_alone(report, tmp_path):
    alone = Path(shutil.copy(report / "index.html", tmp_path))
    with browser() as chromium:
        page, requests = chromium.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        for order in (list(METHODS)[::-1], list(METHODS)):
            page.locator("#table").get_by_role("button", name="MAE").click()
            assert page.locator("#table td:first-child").all_inner_texts() == order
        assert page.title() == "Saliency report"
        assert page.locator("figure").count() == 18
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]


@pytest.mark.parametrize(
    ("count", "notes", "quoted"), [(100, [], 29), (93, [], 0), (100, ["simulated stacks"], 0)]
)
def test_published_scores_join_only_the_papers_test(command, scores, count, notes, quoted):
    row = scores[0].scenes[0].model_copy(update={"files": {}})
    scenes = [row.model_copy(update={"name": str(number)}) for number in range(count)]
    fields = {"dataset": "LFSD", "count": count, "scenes": scenes, "notes": notes}
    scores[0].model_copy(update=fields).save("scores.json")
    command("report", "scores.json", "--published", "-o", "report")
    table = rows(Path("report/table.csv"))
    assert [row[0].endswith("(published)") for row in table] == [False] + [True] * quoted


def test_other_masks_under_one_name_get_their_own_column(dataset, scores, tmp_path):
    for path in (dataset / "masks").iterdir():
        save(tmp_path / "shapes/masks" / path.name, np.roll(read(path), 1))
    other = sanet.evaluate_maps(dataset / "masks", tmp_path / "shapes/masks", method="other")
    older = scores[1].model_copy(update={"masks": None})
    sanet.report([scores[0], older, other], tmp_path / "report")
    table = rows(tmp_path / "report/table.csv")
    assert [(bool(row[1]), bool(row[5])) for row in table] == [(1, 0), (1, 0), (0, 1)]


def test_names_are_drawn_as_typed_or_said_to_lack_a_font(command, scores):
    for number, name in enumerate(["a$b^$", r"$\x$ \x", "焦点\U0010fffd"]):
        scores[0].model_copy(update={"method": name}).save(f"{number}.json")
    said = command("report", "0.json", "1.json", "2.json", "-o", "report").err
    assert "No installed font has" in said
    assert "$" not in said


def test_grid_keeps_the_scenes_shapes(scores):
    figure = draw_grid(group_benchmarks(scores)[0])
    figure.draw_without_rendering()
    box = figure.axes[0].get_window_extent()
    assert box.width / box.height == pytest.approx(64 / 48, rel=0.01)


def test_unfit_score_files_are_refused(refusal, scores):
    scores[0].save("python.json")
    scores[1].model_copy(update={"convention": "matlab"}).save("matlab.json")
    Path("other.json").write_text("[1, 2]")
    assert "mix conventions" in refusal("report", "python.json", "matlab.json", "-o", "report")
    assert "two score files" in refusal("report", "python.json", "python.json", "-o", "report")
    assert "other.json" in refusal("report", "other.json", "-o", "report")
