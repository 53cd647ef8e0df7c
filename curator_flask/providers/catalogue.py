"""The providers that a connection can name."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """A company or a server that serves models, and how to reach it."""

    title: str
    protocol: str  # A key of `client.WIRES`, or "demo".
    address: str | None = None  # Its usual base URL.
    key_variable: str | None = None  # The environment variable that the provider's own tools read the API key from.
    price_list: str | None = None  # Its id in genai-prices.
    example_model: str = ""

    @property
    def needs_key(self) -> bool:
        return self.key_variable is not None


DEMO = "demo"
AZURE = "azure"
COMPATIBLE = "openai-compatible"
# What follows an Azure resource's own URL in its base URL.
AZURE_PATH = "/openai/v1"
PROVIDERS = {
    "openai": Provider(
        title="OpenAI",
        protocol="responses",
        address="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        price_list="openai",
        example_model="gpt-6-luna",
    ),
    "anthropic": Provider(
        title="Anthropic",
        protocol="messages",
        address="https://api.anthropic.com/v1",
        key_variable="ANTHROPIC_API_KEY",
        price_list="anthropic",
        example_model="claude-haiku-5-5",
    ),
    "gemini": Provider(
        title="Google Gemini",
        protocol="gemini",
        address="https://generativelanguage.googleapis.com/v1beta",
        key_variable="GEMINI_API_KEY",
        price_list="google",
        example_model="gemini-3.8-flash",
    ),
    AZURE: Provider(
        title="Azure OpenAI", protocol="responses", key_variable="AZURE_OPENAI_API_KEY", price_list="azure"
    ),
    "openrouter": Provider(
        title="OpenRouter",
        protocol="chat",
        address="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        price_list="openrouter",
    ),
    "groq": Provider(
        title="Groq",
        protocol="chat",
        address="https://api.groq.com/openai/v1",
        key_variable="GROQ_API_KEY",
        price_list="groq",
    ),
    "mistral": Provider(
        title="Mistral",
        protocol="chat",
        address="https://api.mistral.ai/v1",
        key_variable="MISTRAL_API_KEY",
        price_list="mistral",
    ),
    "deepseek": Provider(
        title="DeepSeek",
        protocol="chat",
        address="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        price_list="deepseek",
    ),
    "xai": Provider(
        title="xAI",
        protocol="chat",
        address="https://api.x.ai/v1",
        key_variable="XAI_API_KEY",
        price_list="x-ai",
    ),
    "together": Provider(
        title="Together",
        protocol="chat",
        address="https://api-inference.together.ai/v1",
        key_variable="TOGETHER_API_KEY",
        price_list="together",
    ),
    "ollama": Provider(title="Ollama", protocol="chat", address="http://localhost:11434/v1"),
    "vllm": Provider(title="vLLM", protocol="chat", address="http://localhost:8000/v1"),
    "llama.cpp": Provider(title="llama.cpp", protocol="chat", address="http://localhost:8080/v1"),
    COMPATIBLE: Provider(title="OpenAI-compatible", protocol="chat"),
    DEMO: Provider(title="Demo", protocol="demo", example_model="demo-small"),
}


def find(name: str) -> str | None:
    """Return the provider that a typed name means, whatever its case and punctuation: `llama-cpp` is `llama.cpp`."""
    for provider in PROVIDERS:
        if _simplify(provider) == _simplify(name):
            return provider
    return None


def _simplify(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def usual_key_variable(name: str, address: str | None) -> str | None:
    """Return the environment variable that holds a provider's API key, if `address` is the provider's own base URL.

    Any other URL gets None, or whoever could type a URL could collect the server's key.
    """
    provider = PROVIDERS[name]
    usual_url = provider.address
    if name == AZURE and (resource_url := os.environ.get("AZURE_OPENAI_ENDPOINT")):
        usual_url = resource_url.rstrip("/").removesuffix(AZURE_PATH) + AZURE_PATH
    return provider.key_variable if usual_url and address == usual_url else None
