# %% [markdown]
# # Which adverts should we run?
#
# One slot, four adverts. In the campaign, conversions will arrive late and with no sign of which
# advert won them, and an advert wears out when it is shown again and again. We have the log of a
# traced pilot (`python pilot.py` makes a synthetic one). Should we run its best advert, take
# turns, or leave the choice to a bandit?
#
# Run this file as a script, or cell by cell in an editor that reads `# %%`.

# %%
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from pilot_log import read_log
from scipy import optimize, stats

from arena_clients import Hold, Learner
from arena_server import frame, plot, tournament

MEMORY = 20  # We assume that wear depends on this many of the latest showings.
VISITORS = 5_000

# %% [markdown]
# ## Fit the pilot
#
# The chance of a conversion is the advert's fresh rate, less `wear` times its share of the latest
# showings. The wait for it is geometric.

# %%
log = read_log("pilot.csv")
shown = pd.get_dummies(log["advert"], dtype=float)
share = (shown.rolling(MEMORY, min_periods=1).sum().shift(fill_value=0) * shown).sum(
    axis=1
) / MEMORY
# Least squares with nothing below 0, where noise could put adverts that do not wear at all.
*rates, wear = optimize.nnls(np.column_stack([shown, -share]), log["converted"])[0]
fresh = pd.Series(rates, shown.columns)
wait = log["wait"].mean()
print("Fresh rates:", ", ".join(f"{name} {rate:.1%}" for name, rate in fresh.items()))
print(f"Wear takes off up to {wear:.1%}, and the mean wait is {wait:.1f} visitors.\n")

# %% [markdown]
# ## Play the campaign
#
# A visitor is a round, an advert an arm, and the loss is 1 less the conversions. `fatigue` has this
# very wear, and `geometric` spreads each round's outcome over the rounds after it.


# %%
class TakeTurns(Learner):
    def __init__(self, adverts):
        self.adverts, self.turn = adverts, 0

    def act(self):
        self.turn += 1
        return Hold(self.adverts[self.turn % len(self.adverts)], 2)


order = np.argsort(-fresh.to_numpy()).tolist()
learners = [
    {"spec": partial(TakeTurns, order[:count]), "label": " + ".join(fresh.index[order[:count]])}
    for count in range(1, len(order) + 1)
]
means = ((1 - fresh) / (1 - wear)).round(4).tolist()
campaign = f"fatigue(means={means}, wear={wear:.4f}, delay=geometric({wait / (1 + wait):.3f}))"
results = tournament(
    learners=[*learners, "exp3", "minibatch(tsallis)"],
    adversaries=[{"spec": campaign, "label": "campaign"}],
    horizon=VISITORS,
    memory=MEMORY,
    span=round(8 * (1 + wait)),
    replicates=12,
    seed=1,
    in_process=True,
    workers=1,
)

# %% [markdown]
# ## Conclude
#
# Every learner meets the same visitors in a replicate, so differences are paired. Regret is counted
# from the best single advert, and a learner that rests its adverts can go below 0.

# %%
matches = frame(results)
conversions = VISITORS - matches.pivot(index="replicate", columns="learner", values="loss")
ranking = conversions.mean().sort_values(ascending=False)
print(f"Mean conversions from {VISITORS:,} visitors:")
print(ranking.round().astype(int).to_string(header=False))

best, second = ranking.index[:2]
low, high = stats.ttest_rel(conversions[best], conversions[second]).confidence_interval()
if low > 0:
    print(f"\nRun {best}: {low:.0f} to {high:.0f} more conversions than {second} (95% interval).")
else:
    print(f"\nRun {best} or {second}: these matches cannot tell them apart.")
print("The interval takes the fitted model for true. The bandits were not shown the pilot.")

# %%
figure, ax = plt.subplots(layout="constrained")
plot(results, ax)
ax.set(xlabel="visitors", ylabel="conversions behind the best single advert")
figure.savefig("adverts.png")
