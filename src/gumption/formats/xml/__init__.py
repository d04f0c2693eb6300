"""Rule bases in XML: symbols, chunks, conditions and actions."""
