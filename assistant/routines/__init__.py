"""Requests that are made again and again: their files, and their schedules."""
