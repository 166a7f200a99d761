"""The network, in compiled kernels. `training/network.py` is the same in PyTorch."""
