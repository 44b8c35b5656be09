"""Calling language models, through the Anthropic and OpenAI SDKs."""
