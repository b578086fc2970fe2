"""MuZero General. It logs its latest figures at every tick of a timer."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.signals import Form, SignalName

_NUMBER = r"(\d\.)?"

MUZERO_GENERAL = Dialect(
    name="MuZero General",
    fingerprints=((rf"2\.Workers/{_NUMBER}Self_played_games",),),
    algorithms=(("MuZero", ".*"),),
    signals={
        # Between two players, the total reward is the same whoever wins.
        SignalName.RETURN: (
            rf"1\.Total_reward/{_NUMBER}MuZero_reward",
            rf"1\.Total_reward/{_NUMBER}Total_reward",
        ),
        SignalName.EPISODE_LENGTH: (rf"1\.Total_reward/{_NUMBER}Episode_length",),
        SignalName.VALUE_LOSS: (Tag(r"3\.Loss/Value_loss", form=Form.CROSS_ENTROPY),),
        SignalName.POLICY_LOSS: (r"3\.Loss/Policy_loss",),
    },
    keys={"learning_rate": ("lr_init",), "steps": ("training_steps",)},
    defaults={"": {"gamma": 0.997}},
    axis=axes.counted_by(rf"2\.Workers/{_NUMBER}Training_steps", "log entries", "updates"),
    misleading=".*",
    spelling=Spelling(
        Syntax.ASSIGNMENTS,
        "# In your game's MuZeroConfig:\n{settings}",
        {
            "gamma": "self.discount",
            "learning_rate": "self.lr_init",
            "batch_size": "self.batch_size",
        },
    ),
)
