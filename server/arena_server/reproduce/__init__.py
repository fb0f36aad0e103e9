"""The paper's claims, measured by ordinary tournaments. docs/paper.md has the results."""
