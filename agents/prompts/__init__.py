"""The prompts that models get, each generated from a template and the rules."""
