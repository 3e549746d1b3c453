"""Pure functions on arrays that undo or redo what a lens does: align, fuse, refocus, defocus."""
