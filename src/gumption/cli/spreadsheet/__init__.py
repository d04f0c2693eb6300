"""CSV files of inputs as people really save them, and CSV of results that is safe to open."""

from gumption.cli.spreadsheet.reader import Block, Reader
from gumption.cli.spreadsheet.source import chunks_of
from gumption.cli.spreadsheet.writer import header_text, kept_cells, result_cells, rows_text

__all__ = ["Block", "Reader", "chunks_of", "header_text", "kept_cells", "result_cells", "rows_text"]
