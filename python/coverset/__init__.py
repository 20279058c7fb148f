"""Prediction sets from a frozen image model."""
