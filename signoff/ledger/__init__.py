"""The one store. Every step is saved here before the next begins."""
