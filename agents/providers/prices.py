"""What a model costs, from the entrant or from the table that genai-prices ships."""

from tokenbrawl.agents.entrant import Price
from tokenbrawl.agents.providers.endpoints import Endpoint


def price_of(endpoint: Endpoint, stated: Price | None) -> dict[str, float] | None:
    """Dollars for a million tokens of each kind, or None if unknown."""
    price = stated or _listed(endpoint)
    if price is None:
        return None
    return {kind: float(price.input if rate is None else rate) for kind, rate in price.model_dump().items()}


def _listed(endpoint: Endpoint) -> Price | None:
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
