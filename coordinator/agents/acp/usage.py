"""What an outside agent says that it has used: tokens by the turn, and money as a running total."""

from acp import schema

from coordinator.domain.usage import Usage


def tokens_of(reported: schema.Usage | None) -> Usage:
    """Agents differ on whether input includes what was cached, but not on the total."""
    if reported is None:
        return Usage()
    output = reported.output_tokens + (reported.thought_tokens or 0)
    return Usage(
        input_tokens=max(reported.total_tokens - output, reported.input_tokens),
        output_tokens=output,
        cached_tokens=reported.cached_read_tokens or 0,
    )


def price_beyond(recorded: Usage, total_usd: float) -> Usage:
    """What a session's new total adds. It covers the turns that had no price until now."""
    restarted = total_usd < recorded.priced_usd - 1e-9  # some count from their own start-up
    added = total_usd if restarted else max(total_usd - recorded.priced_usd, 0)
    return Usage(priced_usd=added, unpriced_calls=0 if restarted else -recorded.unpriced_calls)
