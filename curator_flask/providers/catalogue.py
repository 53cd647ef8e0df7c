"""The providers that a connection can name, and all the ways in which they differ within a protocol."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, StrEnum, auto
from typing import Any

# OpenAI's reasoning efforts, from the least. Other providers have some of them.
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class SchemaRules(Enum):
    """Which JSON schemas a provider can hold an answer to. `protocols.schemas` has the rules."""

    ANY = auto()
    STRICT = auto()
    ANTHROPIC = auto()


class SendDocuments(StrEnum):
    """The form in which a model receives PDFs and pictures. Any other document goes as text."""

    FILE = "file"
    PAGES = "pages"
    TEXT = "text"
    AUTO = "auto"  # Text when every page has some, and otherwise pages.


@dataclass(frozen=True)
class DocumentLimits:
    """The most that a provider says it takes in one request. None means that it states no limit."""

    megabytes: float | None = None
    pdf_pages: int | None = None
    images: int | None = None


@dataclass(frozen=True)
class ModelFamily:
    """How some of a provider's models differ from its others."""

    ids: str = ""  # A pattern that is found in their ids.
    efforts: tuple[str, ...] | None = None  # In place of the provider's.
    takes_temperature: bool = True
    # They think only if the request says so, whatever its effort.
    needs_adaptive_thinking: bool = False
    # They take a number of thinking tokens where others take a level.
    takes_thinking_budget: bool = False
    document_limits: DocumentLimits | None = None  # In place of the provider's.


@dataclass(frozen=True)
class Provider:
    """A company or a server that serves models, how to reach it, and what is particular to it."""

    title: str
    protocol: str  # A key of `client.WIRES`, or else the name of a provider that has no wire.
    address: str | None = None  # Its usual base URL.
    key_variable: str | None = None  # The environment variable that the provider's own tools read the API key from.
    price_list: str | None = None  # Its id in genai-prices.
    example_model: str = ""

    # The header that takes the API key, where that is not the protocol's usual one.
    key_header: str | None = None
    # The protocol for a request with a JSON schema, where its usual one takes none.
    schema_protocol: str | None = None
    schema_rules: SchemaRules = SchemaRules.ANY
    efforts: tuple[str, ...] = EFFORTS
    max_temperature: float = 2
    # The temperature that it uses when none is sent, where that is not the model's own.
    forced_temperature: float | None = None
    # The field of a Chat request that limits the output.
    output_cap_field: str = "max_tokens"
    # What a request needs if it sets any parameter, or the parameter may be dropped.
    body_with_parameters: Mapping[str, Any] = field(default_factory=dict)
    families: tuple[ModelFamily, ...] = ()
    # It cuts a prompt that is longer than its context, and does not say so.
    cuts_prompts: bool = False
    # A charge of zero is a free model. From any other provider, it is a price that the provider does not know.
    has_free_models: bool = False
    # What it multiplies its list prices by, for each region that costs more.
    region_surcharges: Mapping[str, Decimal] = field(default_factory=dict)
    # Its list of models gives the day on which each will be retired.
    lists_retirements: bool = False
    # The setting of a model that has none of its own.
    send_documents: SendDocuments = SendDocuments.AUTO
    takes_pdfs: bool = True
    document_limits: DocumentLimits = DocumentLimits()

    @property
    def needs_key(self) -> bool:
        return self.key_variable is not None

    def find_family(self, model: str) -> ModelFamily:
        """Return the first family that a model belongs to, or one with no differences."""
        return next((family for family in self.families if re.search(family.ids, model.lower())), ModelFamily())

    def list_efforts(self, model: str) -> tuple[str, ...]:
        return self.find_family(model).efforts or self.efforts


DEMO = "demo"
# Answers that were given elsewhere. They have no connection, and nothing is ever sent to them.
RECORDED = "recorded"
# A team's own endpoint, which has its own request and reply. `endpoints` calls it.
HTTP = "http"
AZURE = "azure"
COMPATIBLE = "openai-compatible"
# What follows an Azure resource's own URL in its base URL.
AZURE_PATH = "/openai/v1"
OPENAI_DOCUMENT_LIMITS = DocumentLimits(megabytes=50, images=1500)
# A request is at most 32 MB, and base64 adds a third to a file.
ANTHROPIC_DOCUMENTS_MB = 24
PROVIDERS = {
    "openai": Provider(
        title="OpenAI",
        protocol="responses",
        address="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        price_list="openai",
        example_model="gpt-6-luna",
        send_documents=SendDocuments.FILE,
        document_limits=OPENAI_DOCUMENT_LIMITS,
        schema_rules=SchemaRules.STRICT,
        lists_retirements=True,
    ),
    "anthropic": Provider(
        title="Anthropic",
        protocol="messages",
        address="https://api.anthropic.com/v1",
        key_variable="ANTHROPIC_API_KEY",
        price_list="anthropic",
        example_model="claude-haiku-5-5",
        schema_rules=SchemaRules.ANTHROPIC,
        efforts=("low", "medium", "high", "xhigh", "max"),
        max_temperature=1,
        families=(
            ModelFamily(r"claude-(opus|sonnet)-4-6", needs_adaptive_thinking=True),
            ModelFamily(r"claude-opus-4-[78]", needs_adaptive_thinking=True, takes_temperature=False),
            ModelFamily(r"claude-[a-z]+-[5-9]", takes_temperature=False),
            # These have a context of 200,000 tokens.
            ModelFamily(
                r"claude-(3|[a-z]+-4(-[015])?(-\d{8})?$)",
                document_limits=DocumentLimits(megabytes=ANTHROPIC_DOCUMENTS_MB, pdf_pages=100, images=100),
            ),
        ),
        send_documents=SendDocuments.FILE,
        document_limits=DocumentLimits(megabytes=ANTHROPIC_DOCUMENTS_MB, pdf_pages=600, images=600),
        region_surcharges={"us": Decimal("1.1")},
        lists_retirements=True,
    ),
    "gemini": Provider(
        title="Google Gemini",
        protocol="gemini",
        address="https://generativelanguage.googleapis.com/v1beta",
        key_variable="GEMINI_API_KEY",
        price_list="google",
        example_model="gemini-3.8-flash",
        send_documents=SendDocuments.FILE,
        # Google gives both 20 MB and 100 MB as the limit of a request. This is the lower, less what base64 adds.
        document_limits=DocumentLimits(megabytes=15, pdf_pages=1000, images=3600),
        efforts=("none", "minimal", "low", "medium", "high", "xhigh"),
        families=(
            ModelFamily(
                r"gemini-2\.5", efforts=("none", "minimal", "low", "medium", "high"), takes_thinking_budget=True
            ),
        ),
    ),
    AZURE: Provider(
        title="Azure OpenAI",
        protocol="responses",
        key_variable="AZURE_OPENAI_API_KEY",
        price_list="azure",
        key_header="api-key",
        send_documents=SendDocuments.FILE,
        document_limits=OPENAI_DOCUMENT_LIMITS,
        schema_rules=SchemaRules.STRICT,
    ),
    "openrouter": Provider(
        title="OpenRouter",
        protocol="chat",
        address="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        price_list="openrouter",
        body_with_parameters={"provider": {"require_parameters": True}},
        has_free_models=True,
        lists_retirements=True,
    ),
    "groq": Provider(
        title="Groq",
        protocol="chat",
        address="https://api.groq.com/openai/v1",
        key_variable="GROQ_API_KEY",
        price_list="groq",
        schema_rules=SchemaRules.STRICT,
        efforts=("none", "default", "low", "medium", "high"),
        output_cap_field="max_completion_tokens",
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
        schema_protocol="responses",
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
    "ollama": Provider(
        title="Ollama",
        protocol="chat",
        address="http://localhost:11434/v1",
        forced_temperature=1,
        cuts_prompts=True,
        takes_pdfs=False,
    ),
    "vllm": Provider(title="vLLM", protocol="chat", address="http://localhost:8000/v1", takes_pdfs=False),
    "llama.cpp": Provider(title="llama.cpp", protocol="chat", address="http://localhost:8080/v1", takes_pdfs=False),
    COMPATIBLE: Provider(title="OpenAI-compatible", protocol="chat"),
    HTTP: Provider(title="Endpoint", protocol="http", has_free_models=True, send_documents=SendDocuments.TEXT),
    DEMO: Provider(title="Demo", protocol="demo", example_model="demo-small"),
    RECORDED: Provider(title="Recorded answers", protocol="recorded"),
}


# The providers that the form for a connection in Settings can be for. An endpoint has a form of its own.
CONNECTABLE = {name: provider for name, provider in PROVIDERS.items() if name not in (RECORDED, HTTP)}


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
