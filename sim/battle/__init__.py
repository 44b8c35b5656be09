"""Battle: one player learns which creature beats which foe, and the order of foes. Either may then change."""
