"""What a recording needs beside denoising: repairs before it, and levels and a check after it."""
