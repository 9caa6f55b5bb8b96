"""An nbgrader course whose stock commands grade through the engine."""
