"""How well predictions agree with labels and with deep mutational scans."""
