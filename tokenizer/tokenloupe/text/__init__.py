"""Text that stays exactly tokenized as it is edited."""
