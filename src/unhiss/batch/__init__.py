"""Many jobs at once: in this process, on this machine's cores, or on a cluster."""
