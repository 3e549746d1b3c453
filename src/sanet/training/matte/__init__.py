"""Training the matting network on drawn scenes, and on photographs with their masks."""
