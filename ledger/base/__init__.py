"""What every layer uses: errors, time, limits, progress and the version."""
