"""The fighter for reinforcement learning. It needs the extra `rl`."""

try:
    from tokenbrawl.sim.rl.environment import FighterEnv as parallel_env
except ModuleNotFoundError as error:
    if error.name not in ("gymnasium", "pettingzoo"):
        raise
    raise ImportError('This needs PettingZoo. Install the extra: pip install "tokenbrawl[rl]"') from None

__all__ = ["parallel_env"]
