"""The terminal dashboard: state -> panels -> layout -> terminal."""
