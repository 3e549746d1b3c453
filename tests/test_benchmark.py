from pathlib import Path

from benchmarks import speed


def test_every_job_of_the_benchmark_runs(capsys, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    speed.main(["--smoke"])
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines()[4:]]
    assert {len(row) for row in rows} == {len(speed.COLUMNS)}
    assert {row[2] for row in rows} == {"Command", "Python", "Viewer", "torch"}
    assert {"| Mask, `default`", "| Training step, paper's"} < {row[0] for row in rows}
