"""From what an author writes to frozen tables, starters and solved notebooks."""
