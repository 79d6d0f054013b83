"""Run each page's `sh` and `python` blocks, in order, in an empty folder and one namespace."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL = 'import subprocess; subprocess.run(["bash", "-euo", "pipefail", "-c", {!r}], check=True)'


def run_page(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    script = "\n".join(code if language == "python" else SHELL.format(code) for language, code in blocks)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"An example in {page.name} failed:\n{done.stdout}{done.stderr}")
    print(f"{page.name}: {len(blocks)} examples ran", flush=True)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]):
        run_page(page)
