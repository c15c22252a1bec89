"""`verify`: prove a model right on every word, or find a word that it gets wrong (Chapter 14)."""
