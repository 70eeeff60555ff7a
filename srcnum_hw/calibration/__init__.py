"""Measuring, storing and applying each channel's errors."""
