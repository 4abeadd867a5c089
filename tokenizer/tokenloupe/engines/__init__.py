"""Tokenizers behind one interface. Each library is imported late, by the module that wraps it."""
