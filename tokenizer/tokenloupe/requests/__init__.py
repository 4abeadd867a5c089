"""What a request to a chat API costs."""
