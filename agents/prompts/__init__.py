"""The prompts that are sent to models, each generated from a template and the game's rules."""
