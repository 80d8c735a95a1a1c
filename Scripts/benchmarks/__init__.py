"""What Scripts/bench runs."""
