"""Memory that forms itself: facts, memories and summaries drawn from turns."""
