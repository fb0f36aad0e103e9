from arena_adversaries.convex import Function, norm
from arena_adversaries.losses.convex.target import Target
from arena_proto.arrays import Floats


class Cone(Target):
    """A cone, w‖x − z‖, which is not smooth just where it is least.

    z is 0.5 from the body's centre, in a secret direction, unless `centre` is given. It stays put
    unless it has a `drift`, which works as `quadratic`'s does. Each round adds a uniform draw from
    0 to `noise`. The cone is as steep as the range and the game's Lipschitz constant allow.
    """

    def around(self, targets: Floats, reach: float, most: float) -> Function:
        cone: Function = min(most / reach, self.game.lipschitz) * norm(self.x - targets)
        return cone
