"""The addresses of Azure, Bedrock and Vertex, which depend on the user's account and region."""

import os
from collections.abc import Callable
from importlib.util import find_spec

from tokenbrawl.sim.errors import InputError


def _required(provider: str, what: str, *variables: str) -> str:
    """Return the first of these environment variables that is set. Raises InputError if none is."""
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return value
    raise InputError(f"{provider}: needs {what}. Set the environment variable {variables[0]}.")


def _azure_url() -> str:
    return _required("azure", "the address of your resource", "AZURE_OPENAI_ENDPOINT")


def _bedrock_url() -> str:
    region = _required("bedrock", "a region, such as us-east-1", "AWS_REGION", "AWS_DEFAULT_REGION")
    return f"https://bedrock-runtime.{region}.amazonaws.com"


def _vertex_url() -> str:
    region = default_region("vertex")
    if region in ("us", "eu"):
        return f"https://aiplatform.{region}.rep.googleapis.com/v1"
    return f"https://{'' if region == 'global' else f'{region}-'}aiplatform.googleapis.com/v1"


DEFAULT_URLS: dict[str, Callable[[], str]] = {
    "azure": _azure_url,
    "bedrock": _bedrock_url,
    "vertex": _vertex_url,
}


def default_region(provider: str) -> str:
    """Return the region to use when the address does not name one."""
    if provider == "vertex":
        return os.environ.get("CLOUD_ML_REGION", "").strip() or "global"
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


def vertex_project() -> str:
    return _required("vertex", "a project", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")


def check_ready(provider: str) -> None:
    """Raise InputError if a package or a setting that a cloud's client needs is missing."""
    packages = {"bedrock": ["boto3"], "vertex": ["google", "google.auth", "requests"]}.get(provider, [])
    if not all(map(find_spec, packages)):
        raise InputError(f'{provider}: needs an extra. Install it with: pip install "tokenbrawl[{provider}]"')
    if provider == "vertex":
        vertex_project()
