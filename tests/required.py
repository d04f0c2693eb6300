"""The programs and npm packages that tests use. `python -m tests.required` installs them.

Tests reach them only through `program` and `npm_package`, which refuse a name that is not listed
here. So a test cannot come to depend on something that a fresh machine would not get.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

# Each program, and the Debian package that it comes in.
DEBIAN = {
    "chromium": "chromium",
    "clang": "clang",
    "fuzzylite": "fuzzylite",
    "g++": "g++",
    "gcc": "gcc",
    "godot3-server": "godot3-server",
    "localedef": "locales",
    "lua5.4": "lua5.4",
    "luajit": "luajit",
    "mcs": "mono-mcs",
    "mono": "mono-mcs",
    "node": "nodejs",
    "npm": "npm",
}
# Each npm package, and its version. They are kept inside the virtual environment.
NPM = {
    "@vscode/vsce": "2.24",  # later ones are three times the size, for the sake of publishing
    "typescript": "5.9",
    "vscode-languageclient": "9",
    "vscode-oniguruma": "2",
    "vscode-textmate": "9",
}
NODE_MODULES = Path(sys.prefix) / "npm" / "node_modules"

_ALIASES = {"chromium": "chromium-browser", "lua5.4": "lua"}  # as other systems name them


def program(name):
    """The path of a program in `DEBIAN`."""
    assert name in DEBIAN, f"add {name} to DEBIAN in tests/required.py"
    path = shutil.which(name) or shutil.which(_ALIASES.get(name, name))
    return path or missing(f"{name} is missing. On Debian, run: python -m tests.required")


def npm_package(name):
    """The folder of a package in `NPM`, for `require()` or for the scripts under its `bin`."""
    assert name in NPM, f"add {name} to NPM in tests/required.py"
    if not (NODE_MODULES / name).is_dir():
        missing(f"The npm package {name} is missing. Run: python -m tests.required")
    return NODE_MODULES / name


def missing(advice):
    import pytest  # not at the top, since `install` may run while pip is still at work

    if os.environ.get("GUMPTION_REQUIRE_TOOLS") == "1":
        pytest.fail(advice)
    pytest.skip(advice)


def install():
    if packages := sorted({DEBIAN[name] for name in DEBIAN if not shutil.which(name)}):
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt += ["-o", "DPkg::Lock::Timeout=300"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", *packages], check=True, stdout=subprocess.DEVNULL)
    npm = ["npm", "install", "--no-audit", "--no-fund", "--omit=optional"]
    npm += ["--prefix", NODE_MODULES.parent]
    subprocess.run([*npm, *(f"{name}@{version}" for name, version in NPM.items())], check=True)


if __name__ == "__main__":
    install()
