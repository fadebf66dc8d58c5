"""What the built-in authorization server keeps: clients, consents and connectors."""
