"""Runs causalcheck on the inputs that the tests of the reports share."""

import json
import os
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[2]
CAUSALCHECK = os.environ.get("CAUSALCHECK", ROOT / "build/release/causalcheck")
CORPUS = pathlib.Path(os.environ.get("CAUSALCHECK_CORPUS", ROOT.parent / "shared/corpus"))
MARKUP = '</script><img src=x onerror="document.title=1">]]>&amp;{0}%0A\n::error::\x01\uffff'


def report(format_name, *paths):
    command = [CAUSALCHECK, "check", "--format", format_name, *paths]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8").stdout


def write_races(path, count, prefix="op"):
    """A timeline with `count` races, each between its own two queues."""
    names = [f"{prefix}{index}" for index in range(2 * count)]
    path.write_text(json.dumps({
        "kind": "timeline", "version": 1, "name": prefix,
        "queues": [{"id": f"{name} queue"} for name in names],
        "buffers": [{"id": f"{name} buffer", "bytes": 4} for name in names[:count]],
        "ops": [{"id": name, "queue": f"{name} queue", "writes": [f"{names[index // 2]} buffer"]}
                for index, name in enumerate(names)],
    }, indent=1))
    return path
