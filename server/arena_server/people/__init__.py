"""Who may enter a contest: entrants, rosters, tokens, and the log of decisions about them."""
