"""The providers that a model can name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    protocol: str
    needs_address: bool = True


DEMO = "demo"
PROVIDERS = {
    "openai-compatible": Provider("chat"),
    DEMO: Provider("demo", needs_address=False),
}
