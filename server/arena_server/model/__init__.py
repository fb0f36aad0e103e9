"""What every layer uses: results, pairings, refusals, and text that is safe to show."""
