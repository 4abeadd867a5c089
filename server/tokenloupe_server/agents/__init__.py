"""What each coding agent loads before the first message. Nothing here knows a tokenizer."""
