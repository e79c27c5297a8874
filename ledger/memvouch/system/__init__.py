"""What the library asks of the operating system: time, durable files, locks and forks."""
