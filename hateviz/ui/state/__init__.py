"""What a visitor has chosen: the page's address, the session, and who they are."""
