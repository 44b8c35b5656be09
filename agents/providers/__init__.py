"""Language models, through the Anthropic and OpenAI SDKs."""
