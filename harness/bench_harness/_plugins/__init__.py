"""Finding plugins, and building the components that they offer."""
