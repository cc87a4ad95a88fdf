"""The kiosk: commands, settings, cameras, the pipeline, visits and the gallery."""
