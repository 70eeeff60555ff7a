"""Reports as people and programs read them: dashboard, lines, tables and plots."""
