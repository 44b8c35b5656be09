"""The fighter as a reinforcement learning environment. Install `tokenbrawl[rl]` to use it."""

try:
    from tokenbrawl.sim.rl.environment import FighterEnv as parallel_env
except ModuleNotFoundError as error:
    if error.name not in ("gymnasium", "pettingzoo"):
        raise
    raise ImportError('This needs PettingZoo. Install the extra: pip install "tokenbrawl[rl]"') from None

__all__ = ["parallel_env"]
