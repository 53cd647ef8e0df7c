"""How providers are reached: their base URLs and API keys, the models on them, and the proxy."""
