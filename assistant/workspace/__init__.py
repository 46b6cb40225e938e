"""Builds the parts once and runs turns: the one door for every front end."""
