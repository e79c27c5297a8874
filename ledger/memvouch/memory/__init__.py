"""What agents do with memory. Each feature is a function over a handle."""
