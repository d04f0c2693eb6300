"""PyInstaller finds the hook beside this file through the package's entry point."""

from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
