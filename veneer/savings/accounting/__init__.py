"""What is idle, recoverable and saved, and what to buy."""
