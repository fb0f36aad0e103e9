def any_action(game, rng):
    if game.body:
        return rng.uniform(-0.5, 0.5, game.dimension)
    return int(rng.integers(game.arms))
