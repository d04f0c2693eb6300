"""The local web server, and who may talk to it."""
