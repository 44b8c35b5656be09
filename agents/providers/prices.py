"""Finding a model's prices, from the entrant's settings or from the table in the genai-prices package."""

from tokenbrawl.agents.entrant import Price
from tokenbrawl.agents.providers.endpoints import Endpoint


def price_of(endpoint: Endpoint, stated: Price | None) -> dict[str, float] | None:
    """Return the dollars per million tokens of each kind: as `stated`, or else as listed, or else None."""
    price = stated or _listed(endpoint)
    if price is None:
        return None
    return {kind: float(price.input if rate is None else rate) for kind, rate in price.model_dump().items()}


def _listed(endpoint: Endpoint) -> Price | None:
    """Return the model's list price from genai-prices, or None if it is not listed."""
    if endpoint.prices is None:
        return None
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(input_tokens=1), endpoint.model, provider_id=endpoint.prices).model_price
    except LookupError:
        return None
    rates = {}
    for kind in Price.model_fields:
        if (rate := getattr(listed, f"{kind}_mtok", None)) is not None:
            # Higher tiers start at prompts many times longer than a match's.
            rates[kind] = float(getattr(rate, "base", rate))
    return Price(**rates) if "input" in rates and "output" in rates else None
