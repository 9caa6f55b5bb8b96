"""The pages of the app, a module for each job. Start reading at `home.py`."""
