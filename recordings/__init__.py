"""Video files and the recording format."""
