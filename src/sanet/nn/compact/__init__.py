"""The shipped models' network: SA-Net's decoder, sized for two cores, over a frozen DINOv2."""
