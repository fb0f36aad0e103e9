"""An adversary's process, as the arena starts it."""

from functools import partial

from arena_adversaries.building import adversary_bot
from arena_clients.process import is_lane, run

run("adversary", partial(adversary_bot, every_row=is_lane()))
