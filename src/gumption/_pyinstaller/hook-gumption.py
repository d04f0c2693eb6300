"""What a frozen game needs, and PyInstaller cannot tell from the imports."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

_TOOLS = (
    "gumption.__main__",
    "gumption._pyinstaller",
    "gumption.cli",
    "gumption.demos",
    "gumption.lsp",
)

# Readers, and the package's own names, are imported on first use.
hiddenimports = collect_submodules("gumption", lambda name: not name.startswith(_TOOLS))
datas = collect_data_files("gumption", excludes=["**/__pycache__"])
# Portable routines are compiled and exported from their source.
module_collection_mode = {"gumption.portable": "pyz+py"}
