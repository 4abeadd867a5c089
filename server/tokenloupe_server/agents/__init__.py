"""What each coding agent loads before the first message, what that costs, and what is wrong with it."""
