"""The one prompt that every model gets, generated from a template and the rules."""
