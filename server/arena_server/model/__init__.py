"""What every layer speaks of: results, pairings, refusals, and text that is safe to show."""
