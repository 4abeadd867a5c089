"""BPE, WordPiece and Unigram, written to be read. They explain tokens; the engines count them."""
