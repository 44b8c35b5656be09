"""Each game's kit, by name. Nothing else in the viewer names a game, outside that game's own modules."""

from tokenbrawl.viewer.battle import scene as battle
from tokenbrawl.viewer.chopsticks import scene as chopsticks
from tokenbrawl.viewer.farm import scene as farm
from tokenbrawl.viewer.fighter import kit as fighter
from tokenbrawl.viewer.kit import Kit
from tokenbrawl.viewer.wager import scene as wager

KITS: dict[str, Kit] = {
    "fighter": fighter.KIT,
    "chopsticks": chopsticks.KIT,
    "farm": farm.KIT,
    "battle": battle.KIT,
    "wager": wager.KIT,
}
