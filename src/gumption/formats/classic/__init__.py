"""What FCL, FLL and FIS share: their words, rules and formulas, and the meanings of their tools."""
