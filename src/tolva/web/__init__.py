"""The web application and its REST API."""
