"""What Signoff itself costs in time and memory, through the real command and the stand-ins."""
