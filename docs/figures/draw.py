"""Draw the figures beside this file. The speed chart reads its numbers from the reference.

It needs Matplotlib, and for the picture of the page Playwright and Chromium.
"""

import re
import runpy
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from playwright.sync_api import sync_playwright

import pymetrics as pm

HERE = Path(__file__).parent


def save(figure: plt.Figure, name: str) -> None:
    figure.savefig(HERE / name, dpi=100, metadata={"Software": None})


def counters() -> None:
    rng = np.random.default_rng(0)
    labels = rng.random(2_000_000) < 0.001
    scores = 1 / (1 + np.exp(8 - rng.normal(size=len(labels)) - 1.35 * labels))
    figure, axes = plt.subplots(1, 3, figsize=(10.5, 3.6), layout="constrained", sharey=True)
    panels = {
        "200 even thresholds": {"thresholds": np.linspace(0, 1, 200)},
        "max_points=200": {"max_points": 200},
        "Exact": {},
    }
    for ax, (title, options) in zip(axes, panels.items(), strict=True):
        pm.count(labels, scores, **options).plot("roc", ax).set_title(title)
        ax.lines[0].set_marker("." if options else "")
    figure.suptitle("Two million simulated rows, 0.1% of them positive")
    save(figure, "counters.png")


def plots() -> None:
    rows = np.genfromtxt(HERE.parents[1] / "examples/predictions.csv", delimiter=",", names=True)
    curve = pm.count(rows["label"], rows["logistic"])
    figure, axes = plt.subplots(1, 3, figsize=(10.5, 3.4), layout="constrained")
    for ax, kind in zip(axes, ("roc", "pr", "thresholds"), strict=True):
        curve.plot(kind, ax).set_title(f'plot("{kind}")')
    save(figure, "plots.png")


def page() -> None:
    """The first screen for a simulated launch. It needs Chromium."""
    rows, options = runpy.run_path(str(HERE.parents[1] / "tests/jobs/stories.py"))["launch"]()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        pm.evaluate(rows, **options).write(path := Path(folder, "page.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        screen = browser.new_page(viewport={"width": 1280, "height": 800})
        screen.goto(path.as_uri())
        screen.screenshot(path=HERE / "page.png")


def speed() -> None:
    page = (HERE.parent / "reference" / "speed.md").read_text()
    section = page.split("## Peers")[1].split("\n\n|")[1]
    header, _, *rows = (re.split(r"\s*\|\s*", line.strip("| ")) for line in section.splitlines())
    figure, axes = plt.subplots(1, 2, figsize=(10, 3.1), layout="constrained")
    for ax, job in zip(axes, ("200 thresholds", "Exact ROC AUC"), strict=True):
        column = header.index(job)
        found = [
            (float(r[column]), r[0]) for r in rows if len(r) == len(header) and r[column] != "-"
        ]
        times, names = zip(
            *sorted((t for t in found if "," not in t[1]), reverse=True), strict=True
        )
        colours = ["C0" if name == "pymetrics" else "0.7" for name in names]
        ax.bar_label(ax.barh(names, times, color=colours), fmt="%g", padding=3)
        ax.set(title=job, xlabel="ns per row (less is better)", xlim=(0, max(times) * 1.12))
        ax.spines[["top", "right"]].set_visible(False)
    save(figure, "speed.png")


if __name__ == "__main__":
    counters()
    plots()
    page()
    speed()
