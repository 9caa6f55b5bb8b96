"""Finding and reading what students hand in. Nothing here runs their code."""
