"""Time and peak memory of each feature, as one Markdown table. Run it on an idle machine."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.inputs import Inputs
from benchmarks.measuring import instructions, yardstick
from benchmarks.photographer_jobs import (
    clicks,
    cutouts,
    fusion,
    masks,
    refocusing,
    resuming,
    viewer,
)
from benchmarks.researcher_jobs import data, paper, scores, training

PHOTOGRAPHERS = masks, cutouts, resuming, fusion, clicks, viewer, refocusing
JOBS = {job.__name__: job for job in (*PHOTOGRAPHERS, paper, data, scores, training)}
COLUMNS = "Job", "Input", "Through", "Seconds", "Y", "Peak MiB", "Others"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--scene", type=Path, help="the scene to predict; by default the sample")
    parser.add_argument("--earlier", type=Path, help="the src folder of a version to run beside")
    parser.add_argument("--shinestacker", type=Path, help="a Python in which it is installed")
    parser.add_argument("--smoke", action="store_true", help="only see that it runs, at toy sizes")
    options = parser.parse_args(arguments)
    y = yardstick(256 if options.smoke else 4096)
    print(f"Y = {y:.2f} s, on {os.cpu_count()} cores with {instructions()}.\n")
    print(f"| {' | '.join(COLUMNS)} |\n|---|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), 8 if options.smoke else 1)
        scene = options.scene or inputs.scene()
        bench = Bench(inputs, scene, options.smoke, options.earlier, options.shinestacker)
        for name in options.only:
            for row in JOBS[name](bench):
                print(f"| {' | '.join(row.cells(y))} |", flush=True)


if __name__ == "__main__":
    main()
