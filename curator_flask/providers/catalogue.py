"""The providers that a connection can name."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """`key_variable` is the variable that the provider's own tools read. `price_list` is its id in genai-prices."""

    title: str
    protocol: str
    address: str | None = None
    key_variable: str | None = None
    price_list: str | None = None
    example_model: str = ""

    @property
    def needs_key(self) -> bool:
        return self.key_variable is not None


DEMO, AZURE, COMPATIBLE = "demo", "azure", "openai-compatible"
AZURE_PATH = "/openai/v1"
PROVIDERS = {
    "openai": Provider("OpenAI", "responses", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai", "gpt-6-luna"),
    "anthropic": Provider(
        "Anthropic", "messages", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic", "claude-haiku-5-5"
    ),
    "gemini": Provider(
        "Google Gemini",
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_API_KEY",
        "google",
        "gemini-3.8-flash",
    ),
    AZURE: Provider("Azure OpenAI", "responses", None, "AZURE_OPENAI_API_KEY", "azure"),
    "openrouter": Provider("OpenRouter", "chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    "groq": Provider("Groq", "chat", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq"),
    "mistral": Provider("Mistral", "chat", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral"),
    "deepseek": Provider("DeepSeek", "chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek"),
    "xai": Provider("xAI", "chat", "https://api.x.ai/v1", "XAI_API_KEY", "x-ai"),
    "together": Provider("Together", "chat", "https://api-inference.together.ai/v1", "TOGETHER_API_KEY", "together"),
    "ollama": Provider("Ollama", "chat", "http://localhost:11434/v1"),
    "vllm": Provider("vLLM", "chat", "http://localhost:8000/v1"),
    "llama.cpp": Provider("llama.cpp", "chat", "http://localhost:8080/v1"),
    COMPATIBLE: Provider("OpenAI-compatible", "chat"),
    DEMO: Provider("Demo", "demo", example_model="demo-small"),
}


def find(name: str) -> str | None:
    """The provider that a typed name means, whatever its case and punctuation: `llama-cpp` is `llama.cpp`."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    return next((known for known in PROVIDERS if letters(known) == letters(name)), None)


def usual_key_variable(name: str, address: str | None) -> str | None:
    """Only for the provider's own address, or whoever could type an address could collect the server's key."""
    own = PROVIDERS[name].address
    if name == AZURE and (resource := os.environ.get("AZURE_OPENAI_ENDPOINT")):
        own = resource.rstrip("/").removesuffix(AZURE_PATH) + AZURE_PATH
    return PROVIDERS[name].key_variable if own and address == own else None
