import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from tokenbrawl.sim import InputError
from tokenbrawl.sim.games import rulesets
from tokenbrawl.sim.rl import parallel_env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", rulesets("fighter"))
def test_pettingzoos_own_tests(rules):
    parallel_api_test(parallel_env(rules), num_cycles=200)
    parallel_seed_test(lambda: parallel_env(rules))


def step(env, *names):
    return env.step(dict(zip(env.possible_agents, map(env.action_names.index, names), strict=True)))


def allowed(env, observation):
    return [name for name, legal in zip(env.action_names, observation["action_mask"], strict=True) if legal]


def test_masks_regret_and_rewards():
    env = parallel_env(regret=True, render_mode="ansi")
    seen, _ = env.reset(options={"opening": (2, 5, 0)})
    assert seen["player_0"]["observation"].tolist() == seen["player_1"]["observation"].tolist()
    assert allowed(env, seen["player_0"]) == list(env.action_names[:-2])

    step(env, "advance", "block")
    seen, *_ = step(env, "block", "kick")
    assert allowed(env, seen["player_1"]) == ["(wait)"]
    *_, infos = step(env, "retreat", "(wait)")
    assert infos["player_0"]["regret"] > infos["player_0"]["stakes"] > 0.1
    assert infos["player_1"] == {"regret": 0, "stakes": 0}

    while env.agents:
        # A masked action stands unguarded, so side 0 can walk up and jab it.
        seen, rewards, ended, *_ = step(env, "jab" if "01" in env.render()[:10] else "advance", "(wait)")
        assert all(env.observation_space(agent).contains(seen[agent]) for agent in seen)
    assert (rewards, set(ended.values())) == ({"player_0": 1, "player_1": -1}, {True})
    with pytest.raises(InputError, match="reset"):
        step(env, "block", "block")


def test_an_action_out_of_range_is_an_error():
    env = parallel_env()
    env.reset(seed=0)
    with pytest.raises(InputError, match="player_1 needs an action from 0 to 8"):
        env.step({"player_0": 0, "player_1": -1})
