"""The language server behind `gumption lsp`. Only `server` and `documents` know the protocol."""
