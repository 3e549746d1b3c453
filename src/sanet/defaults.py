"""Numbers that several layers share. The command's help shows them, so nothing is imported here."""

SLICES = 12
"""How many slices of a stack a network sees, and so how many are rendered or kept for one."""
MARGIN = 5
"""Around a cropped subject, in percent of its longer side."""
